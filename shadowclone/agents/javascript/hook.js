import { execFile } from "node:child_process";

const LINE = __LINE__;

// Calls `shadowclone hook`. Whatever goes wrong, the answer is empty and the agent carries on.
const hook = (event, payload, headless) =>
  new Promise((resolve) => {
    const env = { ...process.env, SHADOWCLONE_HEADLESS: headless ? "1" : "" };
    const words = LINE.slice(1).map((word) => (word === "EVENT" ? event : word));
    const child = execFile(LINE[0], words, { env, timeout: 10000 }, (_, out) => resolve(out));
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  })
    .then((out) => ({ ...JSON.parse(out) }))
    .catch(() => ({}));

// A handler that throws would deny a tool, or end the turn.
const safely = (handler) => async (...given) => {
  try {
    return await handler(...given);
  } catch {}
};

// Marks a prompt in the transcript, where nothing else would show that a program sent it.
const NOT_TYPED = __NOT_TYPED__;
