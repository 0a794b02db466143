const GUARDED = ["bash", "write", "edit", "multiedit", "patch", "apply_patch"];

export const Shadowclone = async ({ client, directory }) => {
  const has = (...words) => words.some((word) => process.argv.includes(word));
  const isRun = has("run") && !has("-i", "--interactive");
  const sessions = new Map();
  const warnings = new Map();
  const of = (id) => sessions.get(id) ?? sessions.set(id, {}).get(id);

  const call = async (event, id, fields) => {
    const { parent, reply, isHeadless } = of(id);
    const who = { session_id: parent ?? id, agent_id: parent && id, reply_id: reply };
    const answer = await hook(event, { ...who, cwd: directory, ...fields }, isHeadless ?? isRun);
    const body = { message: answer.news, variant: "info", duration: 15000 };
    if (answer.news) safely(() => client.tui.showToast({ body }))();
    return answer;
  };
  const use = (input, args) => ({ tool_name: input.tool, tool_use_id: input.callID, tool_input: args });

  const finish = async (id, session) => {
    const { hold } = await call("stop", id, { stop_hook_active: session.isHeld });
    const { agent, model, variant } = session.message;
    const parts = [{ type: "text", text: hold, synthetic: true }];
    session.isHeld = Boolean(hold);
    if (hold) await client.session.promptAsync({ path: { id }, body: { agent, model, variant, parts } });
  };

  const end = safely(async () => {
    const ended = [...sessions].filter(([, { parent }]) => !parent);
    await Promise.all(ended.map(([id]) => call("session-end", id)));
  });

  return {
    "command.execute.before": safely((input) => (of(input.sessionID).isCommand = true)),
    "chat.message": safely(async ({ sessionID: id, agent, variant }, { message, parts }) => {
      const session = of(id);
      const stored = (await safely(() => client.session.get({ path: { id } }))())?.data;
      // A run forbids its own session to ask questions. One that joins another names no agent.
      const isMute = stored?.permission?.some((rule) => rule.permission === "question" && rule.action === "deny");
      const isHeadless = isRun || isMute || !agent;
      const said = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored);
      const isTyped = !isHeadless && !session.isCommand;
      Object.assign(session, { message: { ...message, variant }, parent: stored?.parentID, isHeadless });
      Object.assign(session, { isBusy: true, isCommand: false, isHeld: session.isHeld && !said.length });
      if (said.length && !isTyped) {
        const mark = { type: "text", text: NOT_TYPED, synthetic: true, ignored: true };
        parts.push({ ...mark, id: `${parts.at(-1).id}z`, sessionID: id, messageID: message.id });
      }
      const prompt = isTyped ? said.map((part) => part.text).join("\n") : "";
      session.guidance = (await call("turn-start", id, { prompt })).context ?? "";
    }),
    "experimental.chat.system.transform": safely(async ({ sessionID: id }, { system }) => {
      // A title may be asked of another provider.
      if (!id || system[0].startsWith("You are a title generator")) return;
      const session = Object.assign(of(id), { reply: crypto.randomUUID() });
      session.guidance ??= (await call("turn-start", id)).context ?? "";
      // Some models take only one system message.
      if (session.guidance) system[system.length - 1] += `\n\n${session.guidance}`;
    }),
    "tool.execute.before": async (input, { args }) => {
      if (!GUARDED.includes(input.tool)) return;
      const { deny, context } = await call("pre-tool-use", input.sessionID, use(input, args));
      if (deny) throw new Error(deny);
      if (context) warnings.set(input.callID, context);
    },
    "tool.execute.after": safely(async (input, output) => {
      const fields = { ...use(input, input.args), exit_code: output.metadata?.exit };
      const isWatched = input.tool === "bash" || input.tool === "read";
      const { context } = isWatched ? await call("post-tool-use", input.sessionID, fields) : {};
      for (const text of [warnings.get(input.callID), context]) if (text) output.output += `\n\n${text}`;
      warnings.delete(input.callID);
    }),
    event: safely(async ({ event: { type, properties } }) => {
      // Older versions have no `dispose`.
      if (type === "server.instance.disposed") return end();
      const id = properties.sessionID;
      const session = sessions.get(id);
      if (!session) return;
      if (type === "session.compacted") await call("compact", id);
      // An error is also how it reports that the user has interrupted it.
      if (type === "session.error") session.isBusy = false;
      if (type !== "session.idle" || !session.isBusy) return;
      session.isBusy = false;
      if (!session.isHeadless && !session.parent) await finish(id, session);
    }),
    dispose: end,
  };
};
