"""Which credentials a server gets.

An address can come from a run's folder or a settings file that someone else wrote, so an address
alone never earns a key.
"""

import os
import re

from qgbench.base.errors import QGBenchError

OPENAI_KEY = "OPENAI_API_KEY"
_OPENAI_ADDRESS = re.compile(r"https://(?:[a-z]+\.)?api\.openai\.com(?::443)?(?:/.*)?", re.I)
_OPENAI_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class Credentials:
    """The headers for the server at `url`. `key_variable` is one that the user named for it."""

    def __init__(self, url: str, key_variable: str | None) -> None:
        self.variable = key_variable
        self.headers: dict[str, str] = {}
        if _takes_openai_credentials(url):
            self.variable = key_variable or OPENAI_KEY
            for header, variable in _OPENAI_ACCOUNT.items():
                if value := _read(variable):
                    self.headers[header] = value
        self._key = _read(self.variable) if self.variable else ""
        if self._key:
            self.headers["Authorization"] = f"Bearer {self._key}"
        elif key_variable:
            # The name isn't quoted, since it may be the key itself.
            raise QGBenchError(
                "The environment variable that key_variable names is empty or not set. Put the key "
                "in a variable, and give that variable's name."
            )

    def hidden(self, text: str) -> str:
        """Replace the key in a server's words by the name of its variable."""
        return text.replace(self._key, f"${self.variable}") if self._key else text

    def remedy(self) -> str:
        """Say what to do when the server wants another key."""
        if self.variable:
            return f"Check {self.variable}."
        return "It got no key. Name the variable that holds one with --set key_variable=NAME."


def _takes_openai_credentials(url: str) -> bool:
    chosen = os.environ.get("OPENAI_BASE_URL", "").strip()
    return bool(_OPENAI_ADDRESS.fullmatch(url)) or url.rstrip("/") == chosen.rstrip("/")


def _read(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise QGBenchError(f"{variable} holds a character that no key has. Set it again.")
    return value
