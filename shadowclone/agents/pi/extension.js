const GUARDED = ["bash", "write", "edit"];

export default function (pi) {
  let guidance, reply, isHeld;
  const warnings = new Map();

  const call = safely(async (event, ctx, fields) => {
    const session = ctx.sessionManager;
    const where = { session_id: session.getSessionId(), transcript_path: session.getSessionFile() };
    const answer = await hook(event, { ...where, cwd: ctx.cwd, reply_id: reply, ...fields }, !ctx.hasUI);
    if (answer.news) safely(() => ctx.ui.notify(answer.news, "info"))();
    return answer;
  });
  const use = (event) => ({ tool_name: event.toolName, tool_use_id: event.toolCallId, tool_input: event.input });
  const on = (event, handler) => pi.on(event, safely(handler));

  on("input", async ({ text, source }, ctx) => {
    const isTyped = ctx.hasUI && source === "interactive";
    if (!isTyped) pi.appendEntry(NOT_TYPED);
    const prompt = isTyped ? text : "";
    guidance = (await call("turn-start", ctx, { prompt })).context ?? "";
    isHeld = false;
  });
  on("before_agent_start", async (event, ctx) => {
    guidance ??= (await call("turn-start", ctx)).context ?? "";
    if (!guidance) return;
    const { sections, forceSystemPrompt } = event.systemPromptOptions ?? {};
    if (!sections || forceSystemPrompt) return { systemPrompt: `${event.systemPrompt}\n\n${guidance}` };
    sections.shadowclone = guidance;
  });
  on("turn_start", () => void (reply = crypto.randomUUID()));
  on("tool_call", async (event, ctx) => {
    if (!GUARDED.includes(event.toolName)) return;
    const { deny, context } = await call("pre-tool-use", ctx, use(event));
    if (deny) return { block: true, reason: deny };
    if (context) warnings.set(event.toolCallId, context);
  });
  on("tool_result", async (event, ctx) => {
    const { toolName, toolCallId, content, structuredContent, isError } = event;
    const fields = { ...use(event), exit_code: structuredContent?.exit_code ?? Number(isError) };
    const { context } = ["bash", "read"].includes(toolName) ? await call("post-tool-use", ctx, fields) : {};
    const more = [warnings.get(toolCallId), context].filter(Boolean).map((text) => ({ type: "text", text }));
    warnings.delete(toolCallId);
    if (more.length) return { content: [...content, ...more], structuredContent };
  });
  on("agent_before_settle", async ({ entries }, ctx) => {
    const { hold } = await call("stop", ctx, { stop_hook_active: isHeld });
    if (!hold) return;
    isHeld = true;
    const note = { type: "custom_message", customType: "shadowclone", content: hold, display: true };
    return { entries: [...entries, note], continue: true };
  });
  on("session_compact", (_, ctx) => call("compact", ctx).then(() => {}));
  on("session_tree", (_, ctx) => call("compact", ctx).then(() => {}));
  on("session_shutdown", (_, ctx) => call("session-end", ctx).then(() => {}));
}
