"""The words for each fault of a start: what is wrong, and what to do."""

from .._diagnose.doctor.faults import Fault
from .._hosts.host import Host
from .._model.durations import show

_ONE_LINE = "Have it write each message as one line of JSON, and everything else to stderr."
_SEE_IT = "Run its command in a terminal, and see what it waits for."

# In braces: the fault's own fields, the host's title, and the limit on a start.
_WORDS = {
    "dropped": ("{host} does not load it: {detail}.", "`firstbell check` says more."),
    "switched off": ("It is switched off: {detail}.", ""),
    "host refuses": ("{detail}", ""),
    "folder not trusted": ("{host} starts no server here: {what}.", "{detail}"),
    "no file": ("A file that its entry refers to cannot be read: {detail}.", ""),
    "needs trust": ("It was not started: {detail}.", ""),
    "asked for": ("It was not started: only {host} can ask for the value in {detail}.", ""),
    "not on PATH": ("`{what}` is not on {detail}.", "Install it, or give its whole path."),
    "no such file": ("`{what}` does not exist{detail}.", "Give its whole path."),
    "holds arguments": (
        "The command holds its arguments, so {host} looks for one program with that whole name.",
        "Make `{what}` the command, and each other word an argument.",
    ),
    "no command": ("Its entry has no command in quotes, and no URL.", "Give it one."),
    "holds a variable": (
        "The command begins by setting {what}, which only a shell would do.",
        "Put that among the entry's variables, and each argument apart.",
    ),
    "tilde": ("{host} does not expand the ~ in its {what}.", "Write the whole path."),
    "no cwd": ("Its cwd, `{what}`, does not exist.", "Make that folder, or correct the path."),
    "no interpreter": (
        "Line 1 of `{what}` names a missing interpreter: {detail}.",
        (
            "Install that, or correct the line. A virtual environment that was moved must be "
            "made anew."
        ),
    ),
    "not executable": ("`{what}` may not be run.", "Allow that with chmod +x."),
    "no first line": (
        "`{what}` is a script with no #! line, which {host} cannot start.",
        "Begin it with a line such as #!/bin/sh.",
    ),
    "exited": ("It exited with status {what}{detail}", ""),
    "indented": ("It prints its JSON over several lines, which no host can read.", _ONE_LINE),
    "content-length": ("It puts Content-Length before each message, as MCP does not.", _ONE_LINE),
    "glued": (
        "It prints text with no newline, which spoils its first answer: {detail}",
        "Have it print that to stderr.",
    ),
    "only text": (
        "It prints text on stdout, and no message: {detail}",
        "If that is a question, give the option that skips it. A longer timer would not help.",
    ),
    "unflushed": (
        "Its answers stay in its buffer: they came only when it exited.",
        "Have it flush stdout after each message.",
    ),
    "never reads": (
        "It never reads stdin: is it an HTTP server? It said: {detail}",
        "Give it its option for stdio, or run it yourself and put its URL in the entry.",
    ),
    "mute": ("It gave no answer in {seconds}{what}.{detail}", _SEE_IT),
    "no list": ("It started, but had not listed its tools after {seconds}.{detail}", _SEE_IT),
    "slow start": ("It took {seconds} to start, and {host} waits {limit}{what}.", ""),
    "slow list": ("It took {seconds} to list its tools, and {host} waits {limit}.", ""),
    "flood": (
        "It wrote {what} kB to stderr as it started, which hangs {host}.",
        "Have it log less, or to a file. A longer timer would not help.",
    ),
    "handshake error": ("It refused the handshake: {detail}", ""),
    "list error": ("It answered tools/list with an error: {detail}", ""),
    "version": (
        "It speaks the protocol version `{what}`, which {host} refuses.",
        "Update {host}, or have the server answer with the version that it is asked for.",
    ),
    "no tools": ("It starts, but has no tools.", ""),
    "no capability": (
        "It does not declare the capability for tools, so {host} gets none.",
        'If it has tools, have it answer initialize with "capabilities": {{"tools": {{}}}}.',
    ),
    "all filtered": (
        "The tool filter in its entry leaves none of its tools.",
        "Correct the names.",
    ),
    "no schema": (
        "Its tool `{what}` has no inputSchema, so {host} drops them all.",
        'Its author must give that tool one, at least {{"type": "object"}}.',
    ),
    "odd schema": (
        "The inputSchema of its tool `{what}` is not of type object, so {host} drops them all.",
        'Its author must give that schema "type": "object".',
    ),
    "all dropped": ("{host} drops each of its tools.", ""),
    "refused": (
        "Nothing listens at its URL: the connection was refused.",
        "Start the server, or correct the port.",
    ),
    "unreachable": (
        "Its URL cannot be reached from here.",
        "Check the name, the network and any proxy.",
    ),
    "certificate": (
        "Its certificate is not trusted: {detail}.",
        "If it is your company's own, name that authority's file in NODE_EXTRA_CA_CERTS.",
    ),
    "server error": ("It answers HTTP {what}.", "The server, or a proxy before it, is in trouble."),
    "sign in": (
        "It wants a sign-in. Whether {host} has one is not known, as its tokens are not read.",
        "If its tools are missing there, sign in from {host}.",
    ),
    "no sign-in": (
        "It answers HTTP {what}, and offers no way to sign in.",
        "Give it a token in a header.",
    ),
    "bad token": ("It refuses its Authorization header, with HTTP {what}.", "Renew the token."),
    "bad url": ("Its URL, or one of its headers, is not well formed.", "Correct it."),
    "status": (
        "Its URL answers HTTP {what}, with no MCP.",
        "Check the path: it usually ends in /mcp.",
    ),
    "web page": (
        "Its URL gives a web page.",
        "Check the path, which usually ends in /mcp. A proxy's sign-in page reads the same.",
    ),
    "moved": (
        "Its URL has moved (HTTP {what}), and the request is lost on the way.",
        "Write the new one: {detail}",
    ),
    "other transport": ("It speaks {what}, and {host} tries only the other transport.", "{detail}"),
    # Notes.
    "withheld": (
        "You have {what}, but {host} does not pass it on.",
        "Name it in the entry{passed}.",
    ),
    "named and unset": ("It names {what}, which is not set.", "Give it in the entry's variables."),
    "works elsewhere": (
        "The same command works in {what}. {host} keeps some of your variables from a server.",
        "Name those that it needs in the entry{passed}.",
    ),
    "foreign": ("{host} does not fill in `{what}`, in {detail}.", "{own_form}"),
    "kept": (
        "{what} is unset, so `${{{what}}}` in {detail} reaches the server as those characters.",
        "Set it.",
    ),
    "emptied": ("{what} is unset, so the server gets nothing for it in {detail}.", "Set it."),
    "dollar in value": (
        "{host} takes the $ in {detail} for a variable, and leaves out the word after it.",
        "Put the value in a variable of your own, and refer to that.",
    ),
    "refused variable": ("{host} drops {what} from an entry.", "Set it where {host} is started."),
    "ignored cwd": ("{host} ignores cwd: a server starts where the host did.", "Give whole paths."),
    "hidden task_wait": (
        "{what} hides task_wait, so the model cannot fetch a slow call's result.",
        "Add it to the list.",
    ),
    "token in arguments": (
        "{host} fills in {what} among the arguments, where the process list shows it.",
        "Put the header's value in the entry's env, and use --header-env.",
    ),
    "not passed": (
        "wrap needs {what}, which {host} does not pass on.",
        "Name it in the entry{passed}.",
    ),
    "only in a terminal": (
        "`{what}` is found only through your shell's PATH. Opened from the desktop, {host} may not "
        "have that (reported, not measured).",
        "Give its whole path, {detail}.",
    ),
    "dropped tool": ("{host} drops its tool `{what}`, which has {detail}.", ""),
    "close to the limit": ("It took {seconds} of the {limit} that {host} waits.", ""),
    "download": (
        "If {what} has to download the package, that counts as part of the start.",
        "{detail}",
    ),
    "misses first turn": ("{detail}", ""),
    "lost probe": (
        "{host} loses {seconds} on its first message, server/discover, which gets no answer.",
        "Have the server refuse a method that it does not know.",
    ),
    "banner": ("It prints text on stdout, which does no harm here: {detail}", ""),
    "near flood": ("It wrote {what} kB to stderr as it started. A little more hangs {host}.", ""),
}
DANGERS = {
    "defines": "the project's own files define it",
    "helper": "its headersHelper is a command",
    "env file": "the project's .env would reach it",
    "relative": "it would run a file of this project",
}
_FLAWS = {
    "no schema": "no inputSchema",
    "odd schema": "an inputSchema that is not of type object",
    "odd property": "a property of an unknown type",
    "long name": "too long a name",
}
_TRANSPORTS = {"sse": "the old SSE transport", "http": "streamable HTTP"}


def words(fault: Fault, host: Host, limit: float = 0) -> tuple[str, str]:
    """What is wrong, and the cure."""
    form, fills = host.entry_format, host.start_rules.fills
    own_form = f"Write {fills[0]}." if fills else f"{host.title} fills in nothing."
    if not fills and form.passed_variables:
        own_form += f" {form.passed_variables} passes on a variable under its own name."
    what, detail = _particulars(fault)
    fields = {
        "what": what,
        "detail": detail,
        "seconds": show(round(fault.seconds, 1)),
        "host": host.title,
        "limit": show(limit) if limit < float("inf") else "",
        "passed": f"'s {form.passed_variables or form.env}",
        "own_form": own_form,
    }
    said, cure = (text.format(**fields) for text in _WORDS[fault.reason])
    return said, cure


def _particulars(fault: Fault) -> tuple[str, str]:
    what, detail = fault.what[:200], fault.detail
    match fault.reason:
        case "needs trust":
            detail = DANGERS[detail]
        case "dropped tool":
            detail = _FLAWS[detail]
        case "not on PATH":
            detail = "the PATH that its entry sets" if detail else "PATH"
        case "no such file":
            detail = f" in {detail}, where the server is started" if detail else ""
        case "no interpreter" if detail.endswith("\r"):
            detail = f"{detail.strip()}, followed by a carriage return (save it with LF line ends)"
        case "exited":
            detail = f": {detail}" if detail else ", and said nothing."
        case "mute" | "no list":
            what = ", and has not read stdin" if what else ""
            detail = f" Its last words: {detail}" if detail else ""
        case "slow start":
            what = ", less its probe's share for a server that reads at once" if what else ""
        case "other transport":
            wrap = "Give the server's newer URL, or put `firstbell wrap --url` in between."
            what, detail = _TRANSPORTS[what], wrap if detail else "Set its type."
        case "download":
            once = "uv tool install" if what in ("uvx", "pipx") else "npm install -g"
            detail = f"Install it once, with `{once} PACKAGE`, and make its program the command."
        case "misses first turn":
            detail = (
                detail or "The first turn does not wait that long, and begins without its tools."
            )
    return what, detail
