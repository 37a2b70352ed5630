// Yields the parts of the full stream of the Vercel AI SDK's streamText.

/** @type {import("./host.mjs").Driver} */
export default async function vercel(job, load) {
  const sdk = await load("ai");
  const { openai } = await load("@ai-sdk/openai");
  const { createMCPClient } = await load("@ai-sdk/mcp");
  const { scenario } = job;
  const tools = {};
  for (const { url } of job.servers) {
    const client = await createMCPClient({ transport: { type: "http", url } });
    Object.assign(tools, await client.tools());
  }
  return sdk.streamText({
    model: openai(job.model),
    system: scenario.steer,
    prompt: job.prompts[0].text,
    tools,
    stopWhen: sdk.stepCountIs(scenario.maxTurns ?? 100),
    maxRetries: scenario.maxRetries ?? 0,
    providerOptions: { openai: { reasoningSummary: scenario.reasoningSummary } },
    onError() {}, // it is a part of the stream too
  }).fullStream;
}
