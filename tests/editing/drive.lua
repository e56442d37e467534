-- Opens and edits files with the server attached, and writes what it says to seen.json.
local seen, published = {}, {}
local client_id = vim.lsp.start_client({
  cmd = { os.getenv("LOOPFACTS"), "lsp", "--lints", "lint.dl" },
  flags = { debounce_text_changes = 0 },
  handlers = {
    ["textDocument/publishDiagnostics"] = function(_, result) published[result.uri] = result.diagnostics end,
  },
})
local client = vim.lsp.get_client_by_id(client_id)

local function ask(method, params)
  params.textDocument = { uri = vim.uri_from_bufnr(0) }
  return vim.lsp.buf_request_sync(0, method, params, 60000)[client_id].result
end

local function hints()
  return ask("textDocument/inlayHint", { range = { start = { line = 0, character = 0 }, ["end"] = { line = 999, character = 0 } } })
end

-- Does something, and gives the diagnostics that follow.
local function diagnostics_after(action)
  published = {}
  action()
  assert(vim.wait(60000, function() return published[vim.uri_from_bufnr(0)] ~= nil end), "no diagnostics came")
  return published[vim.uri_from_bufnr(0)]
end

local function open(name)
  return diagnostics_after(function()
    vim.cmd("edit! " .. name)
    vim.lsp.buf_attach_client(0, client_id)
  end)
end

assert(vim.wait(60000, function() return client.initialized end), "the server did not start")
assert(#open("fill.c") == 0, "a diagnostic where there is no gain")
seen.opened = hints()
seen.gains = diagnostics_after(function() vim.api.nvim_buf_set_lines(0, 0, 1, true, { "typedef char element;", "" }) end)
seen.edited = hints()
seen.hover = ask("textDocument/hover", { position = { line = 4, character = 3 } })
seen.failure = diagnostics_after(function() vim.api.nvim_buf_set_lines(0, -1, -1, true, { "int half(" }) end)
seen.broken = hints()
diagnostics_after(function() vim.api.nvim_buf_set_lines(0, 0, 0, true, { "" }) end)
seen.moved = hints()
seen.query = open("q.dl")
seen.findings = open("uses.c")
open("sum.h")
seen.header = hints()
open("plain.ll")
seen.ir = hints()
vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
vim.cmd("qall!")
