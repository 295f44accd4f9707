-- Where the user is, and what is wrong there, in the server's terms.

local M = {}

local MAX_ERRORS = 100
local MAX_NEAREST = 10

---@param buffer integer
---@param line integer
---@param byte integer
---@param encoding string
---@return lsp.Position
local function position(buffer, line, byte, encoding)
  local text = vim.api.nvim_buf_get_lines(buffer, line, line + 1, false)[1]
  -- A buffer that is not loaded has no lines to count in.
  return { line = line, character = text and vim.str_utfindex(text, encoding, math.min(byte, #text), false) or byte }
end

---@param it vim.Diagnostic
---@param encoding string
---@return lsp.Diagnostic
local function as_lsp(it, encoding)
  local original = vim.tbl_get(it, "user_data", "lsp") or {}
  return {
    range = {
      start = position(it.bufnr, it.lnum, it.col, encoding),
      ["end"] = position(it.bufnr, it.end_lnum, it.end_col, encoding),
    },
    severity = it.severity,
    source = it.source,
    code = it.code,
    message = it.message,
    relatedInformation = original.relatedInformation,
    data = original.data,
  }
end

---Every source's diagnostics on some lines: those at the cursor first, then the most severe.
---@param buffer integer
---@param range lsp.Range
---@param encoding string
---@return lsp.Diagnostic[]
function M.diagnostics(buffer, range, encoding)
  local found, distance = {}, {}
  for _, it in ipairs(vim.diagnostic.get(buffer)) do
    if it.lnum <= range["end"].line and it.end_lnum >= range.start.line then
      local diagnostic, column = as_lsp(it, encoding), range.start.character
      local is_at_cursor = diagnostic.range.start.character <= column and column <= diagnostic.range["end"].character
      local is_hint = it.severity == vim.diagnostic.severity.HINT
      distance[diagnostic] = it.severity + ((is_at_cursor and not is_hint) and 0 or 10)
      table.insert(found, diagnostic)
    end
  end
  table.sort(found, function(a, b)
    return distance[a] < distance[b]
  end)
  return found
end

---The errors of the current buffer that are nearest to the cursor.
---@param buffer integer
---@param encoding string
---@return lsp.Diagnostic[]
function M.nearest_errors(buffer, encoding)
  local errors = vim.diagnostic.get(buffer, { severity = vim.diagnostic.severity.ERROR })
  local line = vim.fn.line(".") - 1
  table.sort(errors, function(a, b)
    return math.abs(a.lnum - line) < math.abs(b.lnum - line)
  end)
  return vim.tbl_map(function(it)
    return as_lsp(it, encoding)
  end, vim.list_slice(errors, 1, MAX_NEAREST))
end

---The errors of every file, and the warnings of this buffer, which come first.
---@param own? integer
---@return table[]?
function M.errors(own)
  local server, errors = vim.lsp.get_clients({ name = "rein" })[1], {}
  for _, it in ipairs(server and vim.diagnostic.get() or {}) do
    local worst_kept = it.bufnr == own and vim.diagnostic.severity.WARN or vim.diagnostic.severity.ERROR
    if it.severity <= worst_kept and vim.api.nvim_buf_is_valid(it.bufnr) and vim.bo[it.bufnr].buftype == "" then
      local found = as_lsp(it, server.offset_encoding)
      found.uri, found.data, found.relatedInformation = vim.uri_from_bufnr(it.bufnr), nil, nil
      table.insert(errors, it.bufnr == own and 1 or #errors + 1, found)
    end
  end
  return #errors > 0 and vim.list_slice(errors, 1, MAX_ERRORS) or nil
end

---A window's file, and these lines of it or else the cursor. Empty where the server does not have that file.
---@param window integer
---@param lines? integer[] The first and the last.
---@return { uri?: string, range?: lsp.Range }
function M.of(window, lines)
  local buffer = vim.api.nvim_win_get_buf(window)
  local server = vim.lsp.get_clients({ name = "rein", bufnr = buffer })[1]
  if not server then
    return {}
  end
  local range = vim.lsp.util.make_range_params(window, server.offset_encoding).range
  if lines then
    local last = position(buffer, lines[2] - 1, math.huge, server.offset_encoding)
    range = { start = { line = lines[1] - 1, character = 0 }, ["end"] = last }
  end
  return { uri = vim.uri_from_bufnr(buffer), range = range }
end

return M
