-- An editing session on the files that main.rs writes. A failed assertion exits with status 1.

local TIMEOUT_MS = 60000

vim.o.hidden = true

local function wait_until(description, condition)
  assert(vim.wait(TIMEOUT_MS, condition, 10), "timeout: " .. description)
end

local function assert_equal(actual, expected)
  assert(vim.deep_equal(actual, expected), vim.inspect({ actual = actual, expected = expected }))
end

local function open_file(name)
  vim.cmd.edit(name)
  wait_until("a client attaches to " .. name, function()
    return #vim.lsp.get_clients({ bufnr = 0, name = "gresmap" }) == 1
  end)
end

local function find_diagnostic(code)
  return vim.iter(vim.diagnostic.get(0)):find(function(diagnostic)
    return diagnostic.code == code
  end)
end

local function wait_for_diagnostic(code)
  wait_until(code .. " is reported", function()
    return find_diagnostic(code) ~= nil
  end)
  return find_diagnostic(code)
end

local function wait_until_cleared(code)
  wait_until(code .. " is cleared", function()
    return find_diagnostic(code) == nil
  end)
end

local function request_at(method, line, character)
  local params = {
    textDocument = vim.lsp.util.make_text_document_params(0),
    position = { line = line, character = character },
  }
  local _, response = next(assert(vim.lsp.buf_request_sync(0, method, params, TIMEOUT_MS)))
  return assert(response.result, method .. " has no result")
end

local function test_quick_fix()
  open_file("gres.conf")
  local diagnostic = wait_for_diagnostic("cores-not-a-socket")
  assert_equal({ diagnostic.lnum, diagnostic.col }, { 2, 41 })
  vim.api.nvim_win_set_cursor(0, { diagnostic.lnum + 1, diagnostic.col })
  vim.lsp.buf.code_action({ context = { only = { "quickfix" } }, apply = true })
  wait_until_cleared("cores-not-a-socket")
  vim.cmd.write()
end

local function test_hover_and_definitions()
  open_file("slurm.conf")
  assert(request_at("textDocument/hover", 2, 3).contents.value:find("GresTypes"))
  for _, position in ipairs({ { 4, 10 }, { 5, 27 } }) do
    local locations = request_at("textDocument/definition", unpack(position))
    assert_equal(vim.uri_to_fname(locations[1].uri), vim.fs.abspath("nodes.conf"))
  end
end

local function test_job_script()
  open_file("jobs/train.sbatch")
  assert_equal(wait_for_diagnostic("job-rejected").lnum, 2)
  assert_equal(request_at("textDocument/completion", 1, 20)[1].label, "main")
  vim.api.nvim_buf_set_text(0, 2, 19, 2, 20, { "4" })
  wait_until_cleared("job-rejected")
end

local function test_unsaved_included_file()
  open_file("nodes.conf")
  vim.cmd("substitute/a100:4/a100:2/")
  open_file("jobs/train.sbatch")
  wait_for_diagnostic("job-rejected")
end

test_quick_fix()
test_hover_and_definitions()
test_job_script()
test_unsaved_included_file()
