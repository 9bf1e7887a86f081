"""The ways to reach a model: the user's `claude` or `codex`, an OpenAI-compatible server, or any command."""

import ipaddress
import json
import os
import re
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from handover_tui.judge.protocol import JudgeError
from handover_tui.system.config import OFFLINE_JUDGE, Config, is_offline
from handover_tui.system.programs import Finished, run_program, wait_for
from handover_tui.text.display import one_line
from handover_tui.text.json_input import loads_leniently
from handover_tui.text.secrets import mask

Schema = dict[str, Any]

KEY_VARIABLE = "HANDOVER_JUDGE_KEY"
_SYSTEM_PROMPT = "You answer one question about a text, in JSON. You have no tools."
_MOST_REPLY_BYTES = 8 << 20


class Backend(ABC):
    """Asks one question, and gives back the model's reply as it came."""

    name: str
    """Safe to show, and to put in a record: it has no key, path or argument."""
    receiver: str
    """Who gets the text, for the person who is about to send it."""
    is_local = False

    def __init__(self, config: Config, cancelled: Event | None) -> None:
        self._model, self._timeout, self._cancelled = config.judge_model, config.judge_timeout, cancelled

    def ask(self, question: str, schema: Schema) -> str:
        if is_offline() and not self.is_local:
            raise self._failure("needs the network", "unset HANDOVER_OFFLINE, or use --judge offline")
        try:
            return self._ask(question, schema)
        except InterruptedError:
            raise JudgeError(f"the question to {self.name} was cancelled") from None
        except TimeoutError:
            cure = "check that it is reachable, or raise judge_timeout in your config"
            raise self._failure(f"gave no answer in {self._timeout} s", cure) from None
        except OSError as error:
            cause = getattr(error, "reason", None) or error.strerror or error
            raise self._failure(f"can't be reached ({cause})", "check --judge, and that it runs") from None

    @abstractmethod
    def _ask(self, question: str, schema: Schema) -> str: ...

    def _failure(self, problem: str, cure: str) -> JudgeError:
        return JudgeError(mask(f"the judge {self.name} {problem}; {cure}"))

    def _refusal(self, words: str, cures: Mapping[str, str], otherwise: str) -> JudgeError:
        """`cures` are by what the other side's own message matches."""
        cure = next((cure for sign, cure in cures.items() if re.search(sign, words, re.I)), otherwise)
        return self._failure(f"failed ({one_line(mask(words), 200) or 'it gave no reason'})", cure)


_LOGGED_OUT = r"\b40[13]\b|log ?in\b|logged|authenticat|unauthori[sz]ed|api.key"
_LIMITED = r"\b(?:429|529)\b|rate.?limit|usage limit|limit reached|hit your limit|quota|overloaded"
_WAIT = "wait and try again, or use another judge"


class _Command(Backend):
    is_local = True

    def __init__(self, config: Config, cancelled: Event | None) -> None:
        super().__init__(config, cancelled)
        self._command = config.judge.removeprefix("cmd:").strip()
        if not self._command:
            raise JudgeError("--judge cmd: names no command; write it after the colon")
        program = next((word for word in self._command.split() if "=" not in word), "")
        self.name = "cmd:" + one_line(Path(program.strip("\"'")).name, 40)
        self.receiver = f"your command {self.name.removeprefix('cmd:')}, on its standard input"

    def _ask(self, question: str, schema: Schema) -> str:
        done = run_program(self._command, question, self._timeout, cancelled=self._cancelled)
        if done.code:
            raise self._refusal(done.complaint or f"exit {done.code}", {}, "run the command alone to see why")
        return done.out


class _Host(Backend):
    """An agent's own program, with the user's login, run once in an empty folder."""

    program: str
    login: str

    def __init__(self, config: Config, cancelled: Event | None) -> None:
        super().__init__(config, cancelled)
        self.name = f"{self.program} ({one_line(self._model, 60)})" if self._model else self.program
        self.receiver = f"the model that {self.program} is logged in to, on your account"

    def _run(self, arguments: list[str], text: str = "", **variables: str) -> Finished:
        path = shutil.which(self.program)
        if path is None:
            raise self._failure("is not installed", "put it on your PATH, or choose another judge")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
            return run_program(
                [str(Path(path).absolute()), *arguments],
                text,
                self._timeout,
                cancelled=self._cancelled,
                folder=empty,
                variables=variables,
            )

    def _model_option(self) -> list[str]:
        return [f"--model={self._model}"] if self._model else []

    def _host_refusal(self, words: str) -> JudgeError:
        cures = {_LIMITED: _WAIT, _LOGGED_OUT: f"log in with `{self.login}`"}
        return self._refusal(words, cures, f"check that `{self.program}` works and is up to date")


class _Claude(_Host):
    program, login = "claude", "claude /login"

    def _ask(self, question: str, schema: Schema) -> str:
        # `--bare` would do as well, but it never reads a subscription's login.
        alone = ["--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"]
        once = ["-p", "--no-session-persistence", "--system-prompt", _SYSTEM_PROMPT, *self._model_option()]
        as_json = ["--output-format", "json", "--json-schema", json.dumps(schema)]
        # Otherwise an `@path` in the text would send that file to the model, even with no tools.
        done = self._run([*once, *alone, *as_json], question, CLAUDE_CODE_DISABLE_ATTACHMENTS="1")
        reply = loads_leniently(done.out)
        if not isinstance(reply, dict):
            raise self._host_refusal(done.complaint or done.out)
        if reply.get("is_error"):
            raise self._host_refusal(str(reply.get("result") or reply.get("subtype")))
        answer = reply.get("structured_output")
        return json.dumps(answer) if answer else str(reply.get("result"))


class _Codex(_Host):
    program, login = "codex", "codex login"
    _FEATURES = (
        "hooks shell_tool view_image sleep_tool goals apps plugins image_generation browser_use computer_use "
        "tool_suggest"
    )
    _SETTINGS = (
        "web_search=disabled agents.enabled=false approval_policy=never notify=[] project_doc_max_bytes=0 "
        "skills.include_instructions=false include_permissions_instructions=false "
        "include_environment_context=false"
    )

    def __init__(self, config: Config, cancelled: Event | None) -> None:
        super().__init__(config, cancelled)
        self.receiver += " (codex adds your global AGENTS.md)"

    def _ask(self, question: str, schema: Schema) -> str:
        with tempfile.TemporaryDirectory() as folder:
            schema_file, instructions = Path(folder, "schema.json"), Path(folder, "instructions.md")
            schema_file.write_text(json.dumps(schema), encoding="utf-8")
            instructions.write_text(_SYSTEM_PROMPT, encoding="utf-8")
            settings = [*self._SETTINGS.split(), f"model_instructions_file={json.dumps(str(instructions))}"]
            # An empty table of servers would be merged with the user's, so each is turned off by name.
            settings += [f"mcp_servers.{name}.enabled=false" for name in self._servers()]
            arguments = ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"]
            arguments += [f"--disable={feature}" for feature in self._FEATURES.split()]
            arguments += [f"--config={setting}" for setting in settings]
            done = self._run(
                [*arguments, *self._model_option(), f"--output-schema={schema_file}", "-"], question
            )
        if done.code:
            raise self._host_refusal(done.complaint)
        return done.out

    def _servers(self) -> list[str]:
        done = self._run(["--disable=plugins", "--disable=apps", "mcp", "list", "--json"])
        servers = loads_leniently(done.out)
        if done.code or not isinstance(servers, list):
            raise self._host_refusal(done.complaint)
        return [str(server.get("name")) for server in servers if isinstance(server, dict)]


class _Server(Backend):
    """Anything that speaks OpenAI's chat completions: a hosted API, Ollama or llama.cpp."""

    def __init__(self, config: Config, cancelled: Event | None) -> None:
        super().__init__(config, cancelled)
        try:
            self._url = url = urlsplit(config.judge)
            host, port = url.hostname or "", url.port
        except ValueError as error:
            raise JudgeError(f"the judge's URL can't be read ({error}); correct it") from None
        if not host or url.username:
            raise JudgeError(f"the judge's URL needs a host, and no user; a key goes in {KEY_VARIABLE}")
        place = f"{host}:{port}" if port else host
        self.name = f"{one_line(self._model, 60)} at {place}" if self._model else place
        self.is_local = _is_loopback(host)
        self.receiver = f"the server at {place}" + (", on this machine" if self.is_local else "")

    def _ask(self, question: str, schema: Schema) -> str:
        body: dict[str, Any] = {
            "messages": [{"role": "user", "content": question}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            },
        }
        if self._model:
            body["model"] = self._model
        headers = {"Content-Type": "application/json", **self._authorization()}
        status, text = wait_for(lambda: self._post(body, headers), self._timeout, self._cancelled)
        reply = loads_leniently(text)
        if status != 200:
            error = reply.get("error") if isinstance(reply, dict) else None
            message = error.get("message") if isinstance(error, dict) else error
            cures = {
                "^HTTP 40[13]": f"put a valid key in {KEY_VARIABLE}",
                _LIMITED: _WAIT,
                "context": "give the model a larger context, or use another judge",
            }
            words = f"HTTP {status}: {message}" if message else f"HTTP {status}"
            key = headers.get("Authorization", "").removeprefix("Bearer ")
            words = words.replace(key, "••••") if key else words
            raise self._refusal(words, cures, "check the URL and --judge-model")
        try:
            return str(reply["choices"][0]["message"]["content"])
        except (LookupError, TypeError):
            raise self._failure("gave no chat completion", "check that the URL ends in /v1") from None

    def _authorization(self) -> dict[str, str]:
        # OpenAI's own variable is for OpenAI alone.
        own = os.environ.get("OPENAI_API_KEY", "") if self._url.hostname == "api.openai.com" else ""
        key = (os.environ.get(KEY_VARIABLE) or own).strip()
        if not key.isascii() or not key.isprintable():
            raise self._failure("has a key with a line break or a stray character", f"correct {KEY_VARIABLE}")
        if key and self._url.scheme == "http" and not self.is_local:
            raise self._failure("would get your key unencrypted", f"use https, or unset {KEY_VARIABLE}")
        return {"Authorization": f"Bearer {key}"} if key else {}

    def _post(self, body: dict[str, Any], headers: dict[str, str]) -> tuple[int, str]:
        import http.client
        import urllib.request as web

        path = self._url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        address = self._url._replace(path=f"{path}/chat/completions").geturl()
        # With no handler for redirects, the text and the key go only where the user said.
        opener = web.OpenerDirector()
        for handler in (
            web.ProxyHandler({} if self.is_local else None),
            web.HTTPHandler(),
            web.HTTPSHandler(),
        ):
            opener.add_handler(handler)
        request = web.Request(address, json.dumps(body).encode(), headers)
        try:
            with opener.open(request, timeout=self._timeout) as response:
                return response.status, response.read(_MOST_REPLY_BYTES).decode(errors="replace")
        except (http.client.HTTPException, UnicodeError) as error:
            raise OSError(type(error).__name__) from None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


_HOSTS: dict[str, type[_Host]] = {"claude": _Claude, "codex": _Codex}


def backend_for(config: Config, cancelled: Event | None = None) -> Backend:
    """The backend that `config.judge` names."""
    if config.judge in _HOSTS:
        return _HOSTS[config.judge](config, cancelled)
    if config.judge.startswith("cmd:"):
        return _Command(config, cancelled)
    if config.judge.startswith(("http://", "https://")):
        return _Server(config, cancelled)
    raise JudgeError(
        f"`{one_line(mask(config.judge), 40)}` is no judge; "
        "use offline, claude, codex, a URL such as http://localhost:11434/v1, or cmd:COMMAND"
    )


class Choice(NamedTuple):
    """A model that the person can ask."""

    spec: str
    sends: str
    """What would be sent where, as a sentence."""


def found_judges(config: Config) -> list[Choice]:
    """The configured model, then the hosts that are installed. Nothing is run or contacted to find them."""
    specs = [] if config.judge == OFFLINE_JUDGE else [config.judge]
    if not is_offline():
        specs += [name for name in _HOSTS if name != config.judge and shutil.which(name)]
    receivers = {spec: backend_for(replace(config, judge=spec)).receiver for spec in specs}
    return [
        Choice(spec, f"Sends the text, less the secrets found in it, to {receiver}.")
        for spec, receiver in receivers.items()
    ]
