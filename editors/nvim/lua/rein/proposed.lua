-- The proposed text of one file, which the user can edit. The server checks what they write.

local client = require("rein.client")
local scratch = require("rein.scratch")

local M = {}

---@param buffer integer
---@return string[]
local function lines_of(buffer)
  return vim.api.nvim_buf_get_lines(buffer, 0, -1, false)
end

---@param buffer integer
---@param run string
---@param change rein.Change
function M.make_editable(buffer, run, change)
  local base = change.after or ""
  vim.bo[buffer].buftype, vim.bo[buffer].modifiable = "acwrite", true
  -- A change with no undo levels clears the history, so that `u` cannot empty the buffer.
  local levels = vim.bo[buffer].undolevels
  vim.bo[buffer].undolevels = -1
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines_of(buffer))
  vim.bo[buffer].undolevels, vim.bo[buffer].modified = levels, false
  vim.api.nvim_create_autocmd("BufWriteCmd", {
    buffer = buffer,
    callback = function()
      local text = table.concat(lines_of(buffer), "\n")
      text = text .. ((text ~= "" and (base == "" or base:find("\n$"))) and "\n" or "")
      client.execute("amend", { run = run, files = { { path = change.path, text = text, base = base } } })
      base, vim.bo[buffer].modified = text, false
      vim.api.nvim_exec_autocmds("User", { pattern = "ReinEditSent", modeline = false })
    end,
  })
end

---Returns whether the buffer had edits to send.
---@param buffer integer
---@return boolean
function M.send_edits(buffer)
  local is_edited = vim.bo[buffer].buftype == "acwrite" and vim.bo[buffer].modified
  if is_edited then
    vim.api.nvim_exec_autocmds("BufWriteCmd", { buffer = buffer, modeline = false })
  end
  return is_edited
end

---Whether these two windows show the two sides of `change`.
---@param windows integer[]
---@param change rein.Change
---@return boolean
function M.is_on_show(windows, change)
  local function shows(window, text)
    return vim.deep_equal(lines_of(vim.api.nvim_win_get_buf(window)), scratch.lines(text or ""))
  end
  return shows(windows[1], change.before) and shows(windows[2], change.after)
end

---The hunk nearest to a line of the proposed text. The editor's diff may draw it a few lines away.
---@param change rein.Change
---@param line integer
---@return rein.Hunk?
function M.hunk_at(change, line)
  local nearest, least = nil, 4
  for _, hunk in ipairs(change.hunks) do
    local distance = math.max(hunk.line - line, line - (hunk.line + math.max(hunk.added, 1) - 1), 0)
    if distance < least then
      nearest, least = hunk, distance
    end
  end
  return nearest
end

return M
