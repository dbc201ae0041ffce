import type { Page } from "./entry.ts";

export const TESTING: Page = {
  topic: "testing",
  title: "Tests",
  entries: [
    {
      signature: "assert(condition: any, message?: string) -> null",
      doc: "Fails unless the condition holds.",
      example: ["assert(1 < 2)", "null"],
      constantTime: true,
    },
    {
      signature: "assert_eq(actual: any, expected: any, message?: string) -> null",
      doc: "Fails, with a diff, unless the two are equal.",
      example: ["assert_eq([1, 2].map(n => n * 2), [2, 4])", "null"],
      waits: true,
    },
    {
      signature: "assert_fails(action: function, text?: string) -> map",
      doc:
        "Calls a function, which must throw an error that has the text in its message or as its code. Gives the error.",
      example: ['assert_fails(() => 1 / 0, "zero").code', '"arithmetic"'],
      acts: true,
    },
    {
      signature: "run_as(agent: agent | string, behavior: function | string, ...args: any) -> any",
      doc: "In a test, calls a behavior or any function as an agent, with that agent's rights and safeguards.",
      example: [
        'agent A {}; test "a" { assert_fails(() => run_as(A, read_file, "a"), "capability") }; type_of(A)',
        '"agent"',
      ],
      waits: true,
      acts: true,
    },
    {
      signature: "mock_llm(...replies: any) -> null",
      doc:
        "In a test, adds the model's next replies: a text, data, `{tool_call, arguments}`, or a function that gives every reply from then on.",
      example: ['test "a" { mock_llm("Lyon"); assert_eq(llm_call("A city?"), "Lyon") }', '"Test(a)"'],
      waits: true,
    },
    {
      signature: "mock_tool(name: string, result: any, approved?: boolean) -> null",
      doc:
        "In a test, replaces what a tool, `http.get` or `http.post` does by a result, or by a function of its arguments. Policy still decides.",
      example: [
        'test "a" { mock_tool("http.get", "Up"); assert_fails(() => http.get("https://a.invalid")) }',
        '"Test(a)"',
      ],
      waits: true,
    },
    {
      signature: "mock_event(name: string) -> null",
      doc: "In a test, sets what `webhook_event` gives.",
      example: ['test "a" { mock_event("push"); assert_eq(webhook_event(), "push") }', '"Test(a)"'],
      waits: true,
    },
  ],
};
