// Written by firstbell @VERSION@; `firstbell plugin uninstall` removes it.
// Hands OpenCode's events to `firstbell hook`, and shows its answers. It judges nothing itself.
import { execFile } from "node:child_process"

const [PROGRAM, ...ARGUMENTS] = @COMMAND_AS_JSON@
const SIGNS = @SIGNS_AS_JSON@
const PATIENCE_MS = 5000

// Whatever goes wrong, the answer is an empty one.
function ask(event) {
  return new Promise((resolve) => {
    const child = execFile(PROGRAM, ARGUMENTS, { timeout: PATIENCE_MS }, (_, out) => resolve(out))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(event))
  })
    .then(JSON.parse)
    .catch(() => ({}))
}

export const Firstbell = async ({ client, directory }) => {
  const answers = new Map() // by the id of the call's part

  async function tell(event) {
    const answer = await ask({ ...event, cwd: directory })
    if (answer.systemMessage) {
      const body = { message: answer.systemMessage, variant: "warning", duration: 20000 }
      Promise.resolve()
        .then(() => client.tui.showToast({ body }))
        .catch(() => {})
    }
    return answer
  }

  return {
    event: async ({ event }) => {
      const part = event.properties?.part
      if (event.type === "session.created" && !event.properties?.info?.parentID) {
        tell({ hook_event_name: "SessionStart" })
      } else if (part?.type === "tool" && part.state?.time?.end && !answers.has(part.id)) {
        const written = JSON.stringify(part.state)
        if (SIGNS.some((sign) => written.includes(sign))) {
          answers.set(part.id, tell({ hook_event_name: event.type, part }))
        }
      }
    },

    // Only what is sent to the model changes. The session's record stays as OpenCode wrote it.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      for (const part of answers.size ? messages.flatMap((message) => message.parts) : []) {
        const facts = (await answers.get(part.id))?.hookSpecificOutput?.additionalContext
        const key = part.state?.status === "error" ? "error" : "output"
        if (facts && !part.state[key]?.endsWith(facts)) {
          part.state = { ...part.state, [key]: `${part.state[key]}\n\n${facts}` }
        }
      }
    },
  }
}
