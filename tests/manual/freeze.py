"""Keep a release's examples and options, for the tests of the next release.

python -m tests.manual.freeze
"""

from pathlib import Path

import qgbench
from tests.manual.examples import blocks, commands, help_examples, options_of
from tests.manual.miniature import ROOT

LAST_RELEASE = Path(__file__).with_name("last_release.txt")
FOR_DEVELOPERS = {"architecture.md", "development.md", "performance.md"}


def user_examples(page):
    """A page's blocks, without the shell lines that don't call qgbench."""
    for language, code in blocks(page.read_text()):
        if language == "sh":
            lines = code.replace("\\\n", "").splitlines(keepends=True)
            code = "".join(line for line in lines if line.startswith(("qgbench", "torchrun")))
        if code:
            yield f"```{language}\n{code}```\n"


def sections():
    yield f"The examples and options of qgbench {qgbench.__version__}, written by freeze.py.\n"
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
        examples = "".join(user_examples(page))
        if examples and page.name not in FOR_DEVELOPERS:
            yield f"## {page.name}\n{examples}"
    for name, command in commands().items():
        options = "".join(f" {option}" for option in options_of(command))
        yield f"## {name}\nOptions:{options}\n```sh\n{help_examples(command.help)}```\n"


if __name__ == "__main__":
    LAST_RELEASE.write_text("\n".join(sections()))
