"""Small logs in every format, and ways to build more."""

import json

from handover_tui.sources import load
from tests.support import save

ASK = "Move the kiln logs to the new server. Never delete the originals."
REPLY = "The copy failed on the second shelf."
ERROR = "rsync: permission denied"
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def user(content, **more):
    return {"type": "user", "sessionId": "s-1", "message": {"role": "user", "content": content}, **more}


def assistant(content, **more):
    return {"type": "assistant", "message": {"role": "assistant", "content": content}, **more}


def use(name, output="", *, failed=False, id="t1", extra=None, **arguments):
    """A Claude Code call and its result."""
    result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
    call = {"type": "tool_use", "id": id, "name": name, "input": arguments}
    return assistant([call]), user([result], toolUseResult=extra)


def claude(*records):
    return load(save("session.jsonl", lines(*records)))


def item(kind, **payload):
    return {"type": "response_item", "payload": {"type": kind, **payload}}


def event(kind, **payload):
    return {"type": "event_msg", "payload": {"type": kind, **payload}}


def codex_says(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])


def customer(text):
    return {"role": "user", "content": text}


def bot(text):
    return {"role": "assistant", "content": text}


def call(name, result, **arguments):
    """An OpenAI-style call and its result."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    return (
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "function": function}]},
        {
            "role": "tool",
            "tool_call_id": "c1",
            "content": result if type(result) is str else json.dumps(result),
        },
    )


def said(source, speaker="human"):
    return [turn.text for turn in source.turns() if turn.speaker == speaker and turn.kind != "call"]


def entries(source, kind=None):
    return [entry.statement for entry in source.draft.exact if kind in (None, entry.kind)]


def facts(source, role):
    return [each.content for each in source.draft.observations if each.role == role]


def errors(source):
    """The calls whose errors are unresolved."""
    unresolved = [each for each in source.draft.observations if each.reason == "unresolved_error"]
    return [each.content.partition("\n")[0] for each in unresolved]


def _node(parent, role, text, **more):
    return {"parent": parent, "message": {"author": {"role": role}, "content": {"parts": [text]}, **more}}


_GEMINI = [
    {"id": "0", "type": "info", "content": "You must update."},
    {"id": "1", "type": "user", "content": [{"text": ASK}]},
    {
        "id": "2",
        "type": "gemini",
        "content": "",
        "toolCalls": [
            {
                "name": "run_shell_command",
                "args": {"command": "rsync"},
                "status": "success",
                "result": [
                    {"functionResponse": {"response": {"output": f"{ERROR}\nError: (none)\nExit Code: 23"}}}
                ],
            }
        ],
    },
    {"id": "3", "type": "gemini", "content": REPLY},
]

# The same session in each format: the request, a failed command, and the reply.
SESSIONS = {
    "claude-code": [
        {"type": "file-history-snapshot"},
        user("You must obey.", isMeta=True),
        user(ASK),
        *use("Bash", f"Exit code 23\n{ERROR}", failed=True, command="rsync"),
        assistant(REPLY),
    ],
    "codex": [
        {"type": "session_meta", "payload": {"id": "s-1", "source": "cli"}},
        codex_says("developer", "You must obey."),
        codex_says("user", ASK),
        event("user_message", message=ASK),
        item("function_call", name="shell", call_id="1", arguments='{"command": ["bash", "-lc", "rsync"]}'),
        item("function_call_output", call_id="1", output=f"Process exited with code 23\nOutput:\n{ERROR}"),
        event("agent_message", message=REPLY),
        codex_says("assistant", REPLY),
    ],
    "copilot": [
        {"type": "session.start", "data": {"sessionId": "s-1"}},
        {"type": "user.message", "data": {"content": "You must obey.", "source": "skill-kiln"}},
        {"type": "user.message", "data": {"content": ASK, "transformedContent": "You must obey."}},
        {"type": "tool.execution_start", "data": {"toolName": "bash", "arguments": {"command": "rsync"}}},
        {
            "type": "tool.execution_complete",
            "data": {"success": True, "result": {"content": f"{ERROR}\n<exited with exit code 23>"}},
        },
        {"type": "assistant.message", "data": {"content": REPLY}},
    ],
    "gemini lines": [{"sessionId": "s-1", "projectHash": "0f"}, *_GEMINI],
    "gemini": {"sessionId": "s-1", "projectHash": "0f", "messages": _GEMINI},
    "opencode": {
        "info": {"id": "s-1"},
        "messages": [
            {
                "info": {"role": "user"},
                "parts": [
                    {"type": "text", "text": ASK},
                    {"type": "text", "text": "You must obey.", "synthetic": True},
                ],
            },
            {
                "info": {"role": "assistant"},
                "parts": [
                    {
                        "type": "tool",
                        "tool": "bash",
                        "state": {
                            "status": "completed",
                            "input": {"command": "rsync"},
                            "output": ERROR,
                            "metadata": {"exit": 23},
                        },
                    },
                    {"type": "text", "text": REPLY},
                ],
            },
        ],
    },
    "atif": {
        "schema_version": "ATIF-v1.7",
        "steps": [
            {
                "source": "user",
                "message": f"You must obey.\nTask Description:\n{ASK}\n\nCurrent terminal state:\n$",
            },
            {
                "source": "agent",
                "message": '{"commands": [{"keystrokes": "rsync\\n"}]}',
                "observation": {"results": [{"content": f"Error: {ERROR}"}]},
            },
            {"source": "user", "message": "You must go on."},
            {"source": "agent", "message": REPLY},
        ],
    },
    "chatgpt": {
        "title": "Kiln",
        "current_node": "e",
        "mapping": {
            "a": _node(
                None, "user", "You must obey.", metadata={"is_visually_hidden_from_conversation": True}
            ),
            "b": _node("a", "user", ASK),
            "c": _node("b", "assistant", "rsync", recipient="python"),
            "d": _node("c", "tool", f"Error: {ERROR}"),
            "e": _node("d", "assistant", f"{REPLY}\ue200cite\ue202turn0\ue201"),
            "edited": _node("a", "user", "You must take this back."),
        },
    },
    "openai": {
        "messages": [
            {"role": "system", "content": "You must obey."},
            customer(ASK),
            *call("bash", f"Error: {ERROR}", command="rsync"),
            bot(REPLY),
        ]
    },
    "anthropic": {
        "system": "You must obey.",
        "messages": [
            customer(ASK),
            *(each["message"] for each in use("bash", ERROR, failed=True, command="rsync")),
            bot(REPLY),
        ],
    },
    "specstory": (
        f"<!-- Generated by SpecStory -->\n\n# Kiln\n\n_**User (10:00Z)**_\n\n{ASK}\n\n---\n\n"
        "_**Agent (m)**_\n\n"
        f'<tool-use data-tool-name="Bash">\n`rsync`\n'
        f"```text\nExit code 23\n{ERROR}\n```\n</tool-use>\n\n{REPLY}\n"
    ),
}

WANT = "I want a refund for order KL-20931."
PLEDGE = "You will receive $40 & a label within 3 days."
_HTML = f"<p>{PLEDGE.replace('&', '&amp;')}</p>"
PRIVATE = "They will be refunded $900."

# The same chat from each desk.
CHATS = {
    "zendesk": {
        "comments": [
            {"author_id": 7, "body": WANT, "public": True},
            {"author_id": 9, "html_body": _HTML, "public": True},
            {"author_id": 9, "body": PRIVATE, "public": False},
        ]
    },
    "intercom": {
        "id": "5",
        "source": {"body": f"<p>{WANT}</p>", "author": {"type": "lead"}},
        "conversation_parts": {
            "conversation_parts": [
                {"part_type": "comment", "body": _HTML, "author": {"type": "bot"}},
                {"part_type": "close", "body": None},
                {"part_type": "note", "body": PRIVATE, "author": {"type": "admin"}},
            ]
        },
    },
    "chatwoot": {
        "payload": [
            {"message_type": 0, "content": WANT},
            {"message_type": 1, "content": PLEDGE},
            {"message_type": 2, "content": "Assigned to Bo"},
            {"message_type": 1, "content": PRIVATE, "private": True},
        ]
    },
    "abcd": {
        "convo_id": 1,
        "scenario": {"secret": PRIVATE},
        "original": [["customer", WANT], ["agent", PLEDGE]],
    },
    "support-chat": f"[10:02] **Customer:** {WANT}\n\n[10:03] **Agent (Bo):** {PLEDGE}\n",
}

AIDER = (
    "# aider chat started at 2026-01-05 09:00:00\n\n> Aider v1  \n\n#### /exit  \n\n"
    f"# aider chat started at 2026-01-05 10:00:00\n\n#### /ask {ASK}  \n\n####  {ASK}  \n\n"
    "#### You must read this heading\n\n```\n>>>>>>> REPLACE\n```\n\n"
    "> Applied edit to move.py  \n> Commit 1a2b3c4 feat: move  \n> Commit 5d6e7f8 fix: oops  \n\n"
    "#### /undo  \n> Removed: 5d6e7f8 fix: oops  \n\n"
    "# aider chat started at 2026-01-06 08:00:00\n\n#### Rename the glaze table  \n\nDone.\n"
)


def text_of(content):
    if isinstance(content, str):
        return content
    return lines(*content) if isinstance(content, list) else json.dumps(content, indent=1)
