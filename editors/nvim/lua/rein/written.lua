-- The files that an apply or an undo has changed: in the quickfix list, and until they are saved.

local M = {}

---@type table<integer, true>
local buffers = {}
local saves_next = false

---@return integer[]
local function unsaved()
  local found = vim.tbl_filter(function(buffer)
    return vim.api.nvim_buf_is_loaded(buffer) and vim.bo[buffer].modified
  end, vim.tbl_keys(buffers))
  table.sort(found)
  return found
end

---@param buffer integer
local function write(buffer)
  local is_written, fault = pcall(vim.api.nvim_buf_call, buffer, function()
    vim.cmd("silent write")
  end)
  if not is_written then
    vim.notify("Rein: " .. fault, vim.log.levels.ERROR)
  end
end

---@param list integer[]
---@return string
local function names(list)
  return vim
    .iter(list)
    :map(function(buffer)
      return vim.fn.fnamemodify(vim.api.nvim_buf_get_name(buffer), ":.")
    end)
    :join(", ")
end

function M.save()
  local list = unsaved()
  vim.iter(list):each(write)
  buffers = {}
  require("rein.client").notify(#list > 0 and "Rein: saved " .. names(list) or "Rein: nothing is left to save")
end

---Has the next apply saved at once, or not.
---@param is_wanted boolean
function M.save_next(is_wanted)
  saves_next = is_wanted
end

---The server's advice to save, in Neovim's terms. It follows the verdict's first word, so that a short line keeps it.
---@param message string
---@return string
function M.with_advice(message)
  local news = message:match("^(.*)%. Save .* to keep that$")
  if not news then
    return message
  end
  local list, head, evidence = unsaved(), news:match("^(Rein: [^:]*)(.*)$")
  local advice = #list > 0 and (":Rein save writes " .. names(list)) or "saved"
  return ("%s (%s)%s"):format(head, advice, evidence)
end

---@param written { title: string, files: { uri: string, isNew: boolean, isDeleted: boolean, hunks: rein.Hunk[] }[] }
function M.on_written(written)
  local items, is_elsewhere = {}, false
  for _, file in ipairs(written.files) do
    if not file.isDeleted then
      local buffer = vim.uri_to_bufnr(file.uri)
      buffers[buffer], is_elsewhere = true, is_elsewhere or vim.fn.bufwinid(buffer) == -1
      -- Neovim has created a new file on the disk already, and other tools would find it empty.
      if (file.isNew or saves_next) and vim.bo[buffer].modified then
        write(buffer)
      end
      for _, hunk in ipairs(file.hunks) do
        table.insert(items, { bufnr = buffer, lnum = hunk.line, text = hunk.preview })
      end
    end
  end
  saves_next = false
  vim.fn.setqflist({}, " ", { title = "Rein: " .. written.title, items = items })
  if is_elsewhere and vim.fn.mode() == "n" and vim.fn.getcmdwintype() == "" then
    local window = vim.api.nvim_get_current_win()
    vim.cmd(("botright copen %d"):format(math.min(#items, 6)))
    vim.api.nvim_set_current_win(window)
  end
end

return M
