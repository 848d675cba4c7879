"""Which server gets which key."""

import json

import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.io.keys import Credentials
from tests.helpers import ROWS

OPENAI = {
    "OPENAI_API_KEY": "sk-for-openai",
    "OPENAI_ORG_ID": "org-of-the-user",
    "OPENAI_PROJECT_ID": "proj-of-the-user",
}
OWN_KEY = "key-for-this-server"


@pytest.fixture(autouse=True)
def keys(chat, monkeypatch):
    for variable, value in (OPENAI | {"MY_KEY": OWN_KEY}).items():
        monkeypatch.setenv(variable, value)


def secrets_sent(server):
    assert server.headers
    sent = "".join(map(str, server.headers))
    return {secret for secret in (*OPENAI.values(), OWN_KEY) if secret in sent}


@pytest.mark.parametrize(
    ("url", "is_openais"),
    [
        ("https://api.openai.com/v1", True),
        ("https://API.openai.com:443/v1/", True),
        ("https://eu.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com:8443/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://myapi.openai.com/v1", False),
        ("https://models.example/api.openai.com/v1", False),
    ],
)
def test_only_openais_address_earns_its_credentials(url, is_openais):
    expected = {
        "Authorization": "Bearer sk-for-openai",
        "OpenAI-Organization": "org-of-the-user",
        "OpenAI-Project": "proj-of-the-user",
    }
    assert Credentials(url, None).headers == (expected if is_openais else {})


def test_another_server_gets_none(chat):
    chat.ask()
    assert secrets_sent(chat) == set()
    assert "Authorization" not in chat.headers[0]


def test_the_address_in_openai_base_url_gets_them(chat, start_chat, monkeypatch):
    other = start_chat()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{chat.url}/")
    chat.ask()
    other.ask()
    assert (secrets_sent(chat), secrets_sent(other)) == ({*OPENAI.values()}, set())


def test_a_named_variable_gives_its_key_alone(chat):
    chat.ask(key_variable="MY_KEY")
    assert secrets_sent(chat) == {OWN_KEY}
    with pytest.raises(QGBenchError, match="empty or not set") as error:
        chat.ask(key_variable=OWN_KEY)
    assert OWN_KEY not in str(error.value)


def test_a_redirect_is_not_followed(chat, start_chat):
    other = start_chat()
    chat.reply_headers = {"Location": f"{other.url}/chat/completions"}
    chat.respond = lambda request: (307, b"")
    with pytest.raises(QGBenchError, match="answered 307"):
        chat.ask(key_variable="MY_KEY")
    assert other.requests == []


def test_an_error_hides_the_key_and_says_how_to_give_one(chat):
    chat.respond = lambda request: (401, {"error": {"message": f"{OWN_KEY} is wrong"}})
    with pytest.raises(QGBenchError, match=r'401: "\$MY_KEY is wrong". Check MY_KEY'):
        chat.ask(key_variable="MY_KEY")
    with pytest.raises(QGBenchError, match="--set key_variable=NAME"):
        chat.ask()


def test_a_settings_file_cannot_name_a_key(chat, sample, tmp_path):
    file = tmp_path / "theirs.toml"
    settings = f'url = "{chat.url}"\nweights = "m"\nkey_variable = "MY_KEY"'
    file.write_text(f'extends = "server"\n[settings]\n{settings}')
    with pytest.raises(QGBenchError, match="a file can't choose which key is sent"):
        qgbench.generate(ROWS, file)
    with pytest.raises(QGBenchError, match="a file can't choose which key is sent"):
        qgbench.run_baseline(file, data=sample, out=tmp_path / "run")
    assert chat.requests == []


def test_a_runs_folder_cannot_name_a_key(chat, sample, tmp_path):
    settings = chat.settings | {"key_variable": "MY_KEY"}
    qgbench.run_baseline("server", data=sample, out=tmp_path, settings=settings, eval_data=sample)
    assert {headers["Authorization"] for headers in chat.headers} == {f"Bearer {OWN_KEY}"}
    stored = "".join(path.read_text() for path in tmp_path.rglob("*.json*"))
    assert OWN_KEY not in stored
    assert "MY_KEY" not in stored
    chat.headers.clear()
    list(qgbench.generate(ROWS, tmp_path))
    assert secrets_sent(chat) == set()

    record = json.loads((tmp_path / "run.json").read_text())
    record["settings"]["key_variable"] = "MY_KEY"
    (tmp_path / "run.json").write_text(json.dumps(record))
    with pytest.raises(QGBenchError, match="a file can't choose which key is sent"):
        qgbench.generate(ROWS, tmp_path)
