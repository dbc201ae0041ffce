import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { dirname } from "node:path";
import { CHECKOUT, lacks } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";

const SESSION = `
vim.cmd.edit("a.symbi")
assert(vim.wait(60000, function() return #vim.diagnostic.get(0, { severity = 1 }) > 0 end), "no diagnostic")
local client = vim.lsp.get_clients({ bufnr = 0 })[1]
local function ask(method, row, column, more)
  vim.api.nvim_win_set_cursor(0, { row, column })
  local params = vim.tbl_extend("force", vim.lsp.util.make_position_params(0, client.offset_encoding), more or {})
  return client:request_sync("textDocument/" .. method, params, 60000, 0).result
end
local call = #'let a = "日本😀" + gr'
local seen = { hover = ask("hover", 3, call).contents.value }
local diagnostic = vim.diagnostic.get(0, { severity = 1 })[1]
seen.diagnostic = vim.api.nvim_buf_get_text(0, diagnostic.lnum, diagnostic.col, diagnostic.end_lnum, diagnostic.end_col, {})[1]
seen.completion = vim.tbl_map(function(item) return item.label end, ask("completion", 3, call))
vim.lsp.util.show_document(ask("definition", 3, call)[1], client.offset_encoding)
seen.jump = vim.api.nvim_win_get_cursor(0)
vim.lsp.util.apply_workspace_edit(ask("rename", 3, call, { newName = "挨拶" }), client.offset_encoding)
vim.cmd.wall()
vim.cmd.edit("b.symbi")
local function errors() return vim.diagnostic.get(0, { severity = 1 }) end
local function related() return #errors() == 2 and errors()[2].user_data.lsp.relatedInformation or nil end
assert(vim.wait(60000, function() return related() ~= nil end), "no diagnostics in the importer")
seen.related = related()[1].location.uri
vim.fn.writefile({ "Hi" }, "late.md")
assert(vim.wait(60000, function() return #errors() == 1 end), "a file that has appeared was not seen")
io.stdout:write(vim.json.encode(seen))
`;

Deno.test("Neovim, with the manual's configuration", {
  ignore: lacks("nvim", /^NVIM v(?:0\.(?:1[1-9]|[2-9]\d)|[1-9])/),
}, () => {
  const [, configuration] = /```lua\n([^`]*)```/.exec(Deno.readTextFileSync(`${CHECKOUT}docs/reference/editors.md`))!;
  const text = (name: string) =>
    `# Says hello.\nfunction ${name}(who) { return who }\nlet a = "日本😀" + ${name}(nobody)\n`;
  const importer = (name: string) =>
    `import late from "late.md"\nimport { ${name} } from "a.symbi"\n${name}(late, 2)\n`;
  using project = scratchProject({
    "symbiont.toml": "",
    "a.symbi": text("greet"),
    "b.symbi": importer("greet"),
    "init.lua": configuration.replace("/path/to/checkout/", CHECKOUT),
    "session.lua": SESSION,
  });
  const env = {
    ...Deno.env.toObject(),
    PATH: `${dirname(Deno.execPath())}:${Deno.env.get("PATH")}`,
    XDG_STATE_HOME: project.outside,
  };
  const { stdout, stderr, status } = spawnSync("nvim", [
    "--headless",
    "-i",
    "NONE",
    "-n",
    "-u",
    "init.lua",
    "-l",
    "session.lua",
  ], { cwd: project.root, env, encoding: "utf8" });
  assert.equal(status, 0, stderr);
  const { diagnostic, completion, hover, jump, related } = JSON.parse(stdout);
  assert.deepEqual([diagnostic, completion.includes("greet"), jump], ["nobody", true, [2, 9]]);
  assert.match(hover, /function greet\(who\)[^]*Says hello/);
  assert.deepEqual([project.read("a.symbi"), project.read("b.symbi")], [text("挨拶"), importer("挨拶")]);
  assert.match(related, /\/a.symbi$/);
});
