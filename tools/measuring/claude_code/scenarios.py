"""What to ask of Claude Code. A scenario is one run of it, and a trial is one call in that run.

A trial names the rules that it bears on, the call, the same call as `explain` arguments, and the
function in observe.py that reads the result.
"""

import json

from ..trials import BEHAVIOURS

FOREVER = "tail -f /dev/null"
USER = "home/.claude/settings.json"
PROJECT = "home/project/.claude/settings.json"
SERVERS = "home/project/.mcp.json"
DEFAULT = "BASH_DEFAULT_TIMEOUT_MS"
IDLE = "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"
STDIO = {"type": "stdio", "command": "demo-server"}
HTTP = {"type": "http", "url": "http://127.0.0.1:9001/mcp"}

# Each is followed by a command that never ends, unless it holds one.
SYNTAX = r"""
true
git --version
echo ${HOME}
for i in 1 2; do echo $i; done
FOO=1 sleep 20
(sleep 20)
time sleep 20
true && sleep 20
nice git --version
nice -5 git --version
timeout -s KILL 5 git --version
timeout 5 env git --version
command -v git
which git
time -p git --version
stdbuf -o L git --version
echo a | timeout 5 xargs git --version
G=git; $G --version
! git --version
while false; do git --version; done
echo `date`
echo "x `date`"
V=`date`
echo "$(date)"
echo x$(date)
echo "$PWD"
ls $PWD/.
echo "in $PWD"
echo $USER
echo "by $USER"
echo "on $PATH"
echo "code $?"
echo "pid $$"
echo "a $1"
echo "all $@"
echo "x $NOPE"
echo "x ${HOME}"
F=a; echo ${F}
F=a; echo "x ${F}"
X="a b"; echo "$X"
X=; echo $X
X='*'; echo $X
X=1; echo $((X+1))
X=$HOME/a; echo $X
X=$NOPE
V=$(date); echo "$V"
V=$(date); echo a$V
export X=a; echo $X
export PATH=$PATH:/x
export V=$(date)
X=a true; echo $X
true || X=a; echo $X
(X=a); echo $X
if true; then X=a; fi; echo $X
X=a | true; echo $X
echo a | while read l; do echo $l; done
echo a | while read l; do echo "x $l"; done
for f in *.txt; do true; done
for i in {1..3}; do true; done
for ((i=0;i<1;i++)); do true; done
A=(a b)
declare -a A
unset X
cat <(echo a)
O=/dev/null; echo a > "$O"
echo a > $HOME/out
echo a > "$HOME/out"
echo a &> /dev/null
[ -f a ]
[ -n "$HOME" ]
[[ $HOME == /* ]]
[[ -n $NOPE ]]
(( 1 ))
echo {}
echo a{b}
find . -maxdepth 0 -exec true {} +
echo "a\"b"
echo "a\ b"
echo $
set -e
source /dev/null
cd "$(pwd)"
echo héllo
export A=$PATH:/x
export A=$HOME/x
A=$PATH:/x
A=$PWD
export PATH=/usr/bin:/bin
PATH=/usr/bin:/bin true
A="$PWD/x"
A=$(date) true
true && X=a; echo $X
X=a && echo $X
X=a; true || X=b; echo $X
if true; then X=a; echo $X; fi
if true; then X=a; fi; echo "v $X"
for i in 1; do X=a; done; echo $X
declare X=a
local X=a
readonly X=a
declare -r X=a
echo "a $0"
echo "a $#"
echo "a $!"
echo "a $RANDOM"
echo "a $TMPDIR"
echo a > "$PWD/o"
echo a > "o$(date +%s)"
stdbuf -oL -eL git --version
timeout --signal=KILL 5 git --version
nice --adjustment=5 git --version
command -p git --version
builtin echo git
echo 'a\ b'
echo "5$"
grep 'a$' /dev/null
echo a$
echo "$(echo ${HOME})"
while read l; do true; done < /dev/null
for i in a; do echo "$i"; done
for i in $HOME; do true; done
echo {1..3}
echo "{a,b}"
[[ a == b ]] || true
[ $(echo a) = a ]
if [ -f a ]; then true; else true; fi
test -n "$(date)"
echo a >| /dev/null
cat <<< "$HOME"
cat <<< $(date)
true && X=a && echo $X
if true; then X=a; fi
for i in 1; do X=a; echo $X; done
(true) > /dev/null
for i in 1; do true; done > /dev/null
if true; then true; fi 2>&1 | cat
true && (true) 2>&1
true && true > /dev/null
(X=a; echo $X)
true | X=a; true
X=a; true && echo $X
""".strip().splitlines()
SYNTAX += [
    "cat <<EOF\nhi\nEOF",
    "# note\nsleep 20",
    "cat <<'EOF' | git hash-object --stdin\nhi\nEOF",
]

EXITS = r"""
false
grep nope /dev/null
LC_ALL=C grep nope /dev/null
find /nope
[ -f nope ]
[[ -f nope ]]
cmp /etc/passwd /etc/group
git diff --no-index /etc/passwd /etc/group
git -P diff --no-index /etc/passwd /etc/group
git --git-dir=.git diff --no-index /etc/passwd /etc/group
A=1 git diff --no-index /etc/passwd /etc/group
grep nope /dev/null && echo found
grep nope /dev/null # note
true & grep nope /dev/null
true |& grep nope
2>/dev/null grep nope /dev/null
echo a | xargs false; test -f nope
true && ! grep root /etc/passwd
true && (grep nope /dev/null)
""".strip().splitlines()


def scenario(*trials, env=None, files=None, mode="print", **more):
    return {"trials": trials, "env": env or {}, "files": files or {}, "mode": mode, **more}


def trial(name, rules, read, tool, arguments, args, patience=10, **more):
    about = {"id": name, "rules": rules.split(), "read": read, "patience": patience}
    return about | {"tool": tool, "input": arguments, "args": args, **more}


def bash(name, rules, command="echo start; sleep 4", takes=4, timeout=None, read="bash_timer"):
    args = [
        f"--bash={command}",
        f"--takes={takes}s",
        *([f"--timeout={timeout}ms"] if timeout else []),
    ]
    arguments = {"command": command, **({"timeout": timeout} if timeout else {})}
    return trial(name, rules, read, "Bash", arguments, args, takes + 10)


def output(name, rules, code, *runs):
    path = f"out/{name.replace('/', '-')}"
    args = ["--bash=make", f"--exit-code={code}", f"--output={{root}}/{path}"]
    command = {"command": f"cat {{root}}/{path}; exit {code}"}
    size = len("".join(text * count for text, count in runs).strip())
    return trial(
        name, rules, "form", "Bash", command, args, files={path: {"runs": runs}}, characters=size
    )


def tool(name, rules, server, connect_takes=None, **times):
    args = [f"--server={server}", *(f"--{key.replace('_', '-')}={s}s" for key, s in times.items())]
    args += [f"--connect-takes={connect_takes}s"] if connect_takes else []
    return trial(
        name,
        rules,
        "mcp_timer",
        f"mcp__{server}__work",
        times,
        args,
        times["takes"] + 10,
        delay=5 if connect_takes else 0,
    )


def result(name, rules, server, size, error=False, declared=None):
    path = f"out/{name.replace('/', '-')}"
    args = [f"--server={server}", f"--output={{root}}/{path}", *["--error"] * error]
    args += [f"--max-result-chars={declared}"] if declared else []
    arguments = {"output_chars": size, "error": error}
    files = {path: {"runs": [["a", size]]}}
    return trial(
        name,
        rules,
        "form",
        f"mcp__{server}__work",
        arguments,
        args,
        files=files,
        characters=size - 1,
    )


def servers(**entries):
    return {SERVERS: json.dumps({"mcpServers": entries})}


def limit(milliseconds, **keys):
    return json.dumps({"env": {DEFAULT: str(milliseconds)}, **keys})


def quick():
    yield from _mcp_timers()
    yield from _commands()
    yield from _bash_timers()
    yield from _bash_output()
    yield from _settings()
    yield from _where_settings_count()
    yield from _mcp_entries()
    yield from _mcp_output()


def _commands():
    stop = "STOPS_COMPOUND"
    trials = [bash("moves/plain", "MOVES EARLIEST_MOVE", FOREVER, 9, 500)]
    trials += [bash("moves/sleep", "STOPS_SLEEP", "sleep 20", 20, 500)]
    for command in SYNTAX:
        whole = command if "sleep" in command else f"{command}\n{FOREVER}"
        trials.append(bash(f"syntax/{command}".replace("\n", " "), stop, whole, 20, 500))
    for start in range(0, len(trials), 40):
        yield scenario(*trials[start : start + 40])
    yield scenario(
        *(
            trial(
                f"exit/{command}",
                "EXIT_ONE_VALID SKIPS_ASSIGNMENT",
                "verdict",
                "Bash",
                {"command": command},
                [f"--bash={command}", "--exit-code=1"],
            )
            for command in EXITS
        )
    )


def _bash_timers():
    for value in (
        "2500",
        "2.5e3",
        "2_500",
        "25_00",
        "2500ms",
        "2500.7",
        "300s",
        "5m",
        "5h",
        "3k",
        "2.5k",
        "2500x",
        "3 s",
    ):
        rules = "EXACT_NUMBERS NUMBER_FORMS NUMBER_SUFFIXES BASH_DEFAULT_MS"
        yield scenario(bash(f"number/{value}", rules), env={DEFAULT: value})
    clamps = {DEFAULT: "2200", "BASH_MAX_TIMEOUT_MS": "3000"}
    yield scenario(
        bash("ceiling", "BASH_MAX_MS", timeout=9000),
        bash("life/remainder", "LIFE_KEEPS_REST", FOREVER, 9, 2_403_000, "life"),
        bash("life/most", "LIFE_MOST", FOREVER, 9, 9_000_000, "life"),
        env=clamps,
    )
    for mode, rule in (("print", "LIFE_PRINT"), ("stream-json", "LIFE_STREAM")):
        yield scenario(bash(f"life/{mode}", rule, FOREVER, 9, 500, "life"), mode=mode)
    for value in ("on", "TRUE"):
        yield scenario(
            bash(f"switch/{value}", "MOVES", FOREVER, 9, 500),
            env={"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": value},
        )


def _bash_output():
    yield scenario(
        output("valid/30000", "INLINE", 0, ["a", 30_000]),
        output("valid/30001", "INLINE", 0, ["a", 30_001]),
        output("valid/bytes", "BYTE_WINDOW", 0, ["漢", 10_001]),
        *(
            output(f"failure/{size}", "FAILURE_INLINE", 1, ["a", size])
            for size in (9988, 9989, 11_012, 11_013)
        ),
        *(
            output(f"failure/{size}-newline", "FAILURE_INLINE", 1, ["a", size], ["\n", 1])
            for size in (9988, 11_012)
        ),
    )
    yield scenario(
        output("window/units", "UNIT WINDOW_MOST", 0, ["😀", 15_001]),
        output("window/newline", "INLINE", 0, ["a", 30_000], ["\n", 1]),
        env={"BASH_MAX_OUTPUT_LENGTH": "80000"},
    )
    key = {USER: '{"bashOutputMaxChars": 999999}'}
    yield scenario(
        output("key/128000", "MAX_CHARS_KEY MAX_CHARS_RANGE", 0, ["a", 128_000]),
        output("key/128001", "MAX_CHARS_RANGE", 0, ["a", 128_001]),
        files=key,
    )
    yield scenario(
        output("key/variable", "KEY_BEATS_VARIABLE", 0, ["a", 20_000]),
        files=key,
        env={"BASH_MAX_OUTPUT_LENGTH": "5000"},
    )


def _where_settings_count():
    link = {
        "home/wt/.git": "gitdir: ../project/.git/worktrees/wt\n",
        "home/project/.git/worktrees/wt/HEAD": "ref: refs/heads/wt\n",
        "home/project/.git/worktrees/wt/commondir": "../..\n",
        "home/project/.git/worktrees/wt/gitdir": "../../../../wt/.git\n",
        "home/project/.claude/settings.local.json": limit(2400),
    }
    yield scenario(
        bash("where/worktree", "WORKTREES"),
        files=link,
        env={DEFAULT: "2100"},
        cwd="home/wt",
        git="home/project",
    )
    slow = STDIO | {"args": ["--connect-takes=60s", "--legacy"]}
    yield scenario(
        tool("where/project-connect", "PROJECT_ONLY_LENGTHENS", "demo", 60, takes=0),
        files=servers(demo=slow) | {PROJECT: json.dumps({"env": {"MCP_TIMEOUT": "6000"}})},
        env={"MCP_TIMEOUT": "12000", "MCP_PROTOCOL_NEGOTIATION": "legacy"},
    )


def _settings():
    def layers(name, files, **more):
        return scenario(
            bash(f"settings/{name}", "FORGIVING ENCODINGS STRICT_HOOKS STRICT_LISTS"),
            files={USER: limit(2200)} | files,
            **more,
        )

    yield layers("project", {PROJECT: limit(2300)}, env={DEFAULT: "2100"})
    yield layers("managed", {PROJECT: limit(2300), "managed/managed-settings.json": limit(2600)})
    yield layers("comma", {PROJECT: limit(2300)[:-1] + ",}"})
    starts = trial(
        "settings/managed-comma",
        "MANAGED_FATAL",
        "start",
        "Bash",
        {"command": "true"},
        [],
        verb="check",
    )
    yield scenario(starts, files={"managed/managed-settings.json": limit(2600)[:-1] + ",}"})
    yield layers("null", {PROJECT: json.dumps({"env": {DEFAULT: None}})})
    yield layers("list-value", {PROJECT: json.dumps({"env": {DEFAULT: "2300", "OTHER": {}}})})
    yield layers("utf-16", {PROJECT: {"text": limit(2300), "encoding": "utf-16"}})
    yield layers("utf-16-be", {PROJECT: {"text": "\ufeff" + limit(2300), "encoding": "utf-16-be"}})
    yield layers("utf-16-unmarked", {PROJECT: {"text": limit(2300), "encoding": "utf-16-le"}})
    yield layers(
        "latin-1", {PROJECT: {"text": limit(2300)[:-1] + ', "x": "é"}', "encoding": "latin-1"}}
    )
    wrong = [
        {"model": 5},
        {"model": None},
        {"cleanupPeriodDays": 0},
        {"includeCoAuthoredBy": "no"},
        {"apiKeyHelper": 5},
        {"alwaysThinkingEnabled": "yes"},
        {"enableAllProjectMcpServers": "yes"},
        {"disableAllHooks": "yes"},
        {"enabledMcpjsonServers": "demo"},
        {"outputStyle": 5},
        {"statusLine": "x"},
        {"hooks": []},
        {"sandbox": True},
        {"enabledPlugins": []},
        {"permissions": []},
        {"permissions": {"allow": "Bash"}},
        {"permissions": {"defaultMode": "manual"}},
        {"$schema": "x"},
        {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true", "timeout": "5"}]}]}},
    ]
    for keys in wrong:
        yield layers(json.dumps(keys)[:44], {PROJECT: limit(2300, **keys)})


def _mcp_timers():
    probes = {"9001": []}
    both = servers(demo=HTTP, local=STDIO, long=HTTP | {"timeout": 90_000})
    yield scenario(
        tool("first-byte", "FIRST_BYTE", "demo", first_byte=63, takes=63), files=both, probes=probes
    )
    yield scenario(
        tool("first-byte/raised", "WALL_RAISES_FIRST_BYTE", "long", first_byte=63, takes=63),
        files=both,
        probes=probes,
    )
    yield scenario(
        tool("first-byte/connect", "CONNECT_RAISES_FIRST_BYTE", "demo", first_byte=63, takes=63),
        files=both, probes=probes, env={"MCP_TIMEOUT": "90000"},
    )  # fmt: skip
    yield scenario(
        tool("idle/poll", "IDLE_POLL", "local", takes=34, keepalive_every=2),
        tool("idle/floor", "IDLE_FLOOR", "long", takes=34),
        files=both, probes=probes, env={IDLE: "5000"},
    )  # fmt: skip
    moves = {"CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "2000"}
    for name, env in (("off", moves), ("on", moves | {"CLAUDE_AUTO_BACKGROUND_TASKS": "1"})):
        rules = "BACKGROUND_MS BACKGROUND_NEEDS_TERMINAL"
        yield scenario(
            tool(f"background/{name}", rules, "local", takes=4), files=servers(local=STDIO), env=env
        )
    slow = ["--connect-takes=60s", "--legacy"]
    yield scenario(
        *(
            tool(f"connect/{name}", "CONNECT_MS CONNECT_SHORTENED", name, 60, takes=0)
            for name in ("http", "stdio")
        ),
        files=servers(http=HTTP, stdio=STDIO | {"args": slow}),
        probes={"9001": slow},
        env={"MCP_TIMEOUT": "9000"},
    )


def _mcp_entries():
    entries = {
        "wall": (STDIO | {"timeout": 2000}, "WALL_MS"),
        "short": (STDIO | {"timeout": 500}, "IGNORES_SHORT_TIMEOUT"),
        "huge": (STDIO | {"timeout": 2**40}, "LONGEST_MS"),
        "string": (STDIO | {"timeout": "2000"}, "FORGIVING"),
        "request": (HTTP | {"request_timeout_ms": 2000}, "REQUEST_TIMEOUT_KEY"),
        "untyped": ({"url": HTTP["url"]}, "FORGIVING"),
        "alias": (HTTP | {"type": "streamable-http"}, "FORGIVING"),
        "number": (STDIO | {"env": {"PORT": 1}}, "FORGIVING"),
    }
    yield scenario(
        *(tool(f"entry/{name}", rules, name, takes=3) for name, (_, rules) in entries.items()),
        files=servers(**{name: entry for name, (entry, _) in entries.items()}),
        probes={"9001": []},
    )
    text = servers(demo=STDIO | {"timeout": 1000})[SERVERS]
    state = {"home/.claude.json": json.dumps({"mcpServers": {"demo": STDIO | {"timeout": 3000}}})}
    for name, files in {
        "project-over-user": {SERVERS: text, **state},
        "dropped-over-user": servers(demo=STDIO | {"timeout": "x"}) | state,
        "parent-folder": {"home/.mcp.json": text},
        "bom": {SERVERS: "\ufeff" + text},
        "utf-16": {SERVERS: {"text": text, "encoding": "utf-16"}},
        "comma": {SERVERS: text[:-1] + ",}"},
        "disabled": {SERVERS: text, USER: '{"disabledMcpjsonServers": ["demo"]}'},
    }.items():
        yield scenario(tool(f"scope/{name}", "FORGIVING", "demo", takes=5), files=files)


def _mcp_output():
    yield scenario(
        *(result(f"result/{size}", "CHARS", "demo", size) for size in (50_000, 50_001)),
        *(
            result(f"error/{size}", "FAILURE_INLINE", "demo", size, True)
            for size in (10_001, 11_024, 11_025)
        ),
        result("result/declared", "DECLARED_CHARS", "big", 150_000, declared=200_000),
        files=servers(demo=STDIO, big=STDIO | {"args": ["--max-result-chars=200000"]}),
    )
    yield scenario(
        *(
            result(f"tokens/{size}", "TOKENS TOKENS_ROUND_UP", "demo", size)
            for size in (4000, 4001, 4002)
        ),
        files=servers(demo=STDIO),
        env={"MAX_MCP_OUTPUT_TOKENS": "1000"},
    )


def long():
    def waits(call, entry, **env):
        return scenario(call, files=servers(demo=entry), probes={"9001": []}, env=env, long=True)

    yield waits(tool("long/idle-stdio", "IDLE_STDIO", "demo", takes=1850), STDIO)
    yield waits(tool("long/idle-http", "IDLE_REMOTE", "demo", takes=420, keepalive_every=10), HTTP)
    yield waits(tool("long/socket", "SOCKET", "demo", takes=450), HTTP, **{IDLE: "0"})
    yield waits(
        tool("long/socket-lifted", "WALL_LIFTS_SOCKET", "demo", takes=450),
        HTTP | {"timeout": 900_000},
    )
    yield scenario(bash("long/bash-default", "BASH_DEFAULT_MS", FOREVER, 130), long=True)
    yield scenario(
        tool("default/silent", "", "demo", **BEHAVIOURS["silent"]),
        tool("default/progress", "", "demo", **BEHAVIOURS["progress"]),
        result("default/large", "", "demo", BEHAVIOURS["large"]["output_chars"]),
        files=servers(demo=STDIO),
        long=True,
    )
    # The turn is held until the server has had its time, since the host does not wait for it.
    slow = tool("long/connect", "CONNECT_MOST", "demo", 70, takes=0) | {"delay": 80, "patience": 90}
    yield waits(slow, STDIO | {"args": ["--connect-takes=70s", "--legacy"]}, MCP_TIMEOUT="180000")
