-- Buffers that show text and belong to no file.

local M = {}

---@param buffer integer
---@param first integer
---@param lines string[]
function M.write(buffer, first, lines)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, first, -1, false, lines)
  vim.bo[buffer].modifiable = false
end

---@param text string
---@return string[]
function M.lines(text)
  return vim.split(text:gsub("^\239\187\191", ""):gsub("\r?\n$", ""), "\r?\n")
end

---@param lines string[]
---@param filetype? string
---@return integer
function M.create(lines, filetype)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden, vim.bo[buffer].modeline = "wipe", false
  M.write(buffer, 0, lines)
  vim.bo[buffer].filetype = filetype or ""
  return buffer
end

---`text` for a 'winbar' or a 'statusline', where it stays text.
---@param text string
---@return string
function M.as_bar_text(text)
  return (text:gsub("%%", "%%%%"):gsub("%c", " "))
end

---Sets the options of a window that shows prose.
---@param window integer
function M.as_prose(window)
  local options = vim.wo[window][0]
  options.number, options.relativenumber, options.list, options.spell = false, false, false, false
  options.wrap, options.linebreak, options.breakindent = true, true, true
  options.signcolumn, options.foldcolumn = "no", "0"
end

return M
