-- The line to the server: what Neovim leaves out of requests, and Rein's own messages.

local M = {}

---@return vim.lsp.Client?
function M.get()
  return vim.lsp.get_clients({ name = "rein" })[1]
end

---A message that overflows the command line stops the editor until a key is pressed.
---@param text string
---@param ending string Stands for what is cut off.
---@return string
local function on_one_line(text, ending)
  if vim.fn.strdisplaywidth(text) <= vim.v.echospace then
    return text
  end
  return vim.fn.strcharpart(text, 0, math.max(vim.v.echospace - #ending, 20)) .. ending
end

---@param text string
---@param level? integer
function M.notify(text, level)
  level = level or vim.log.levels.INFO
  vim.notify(level < vim.log.levels.WARN and on_one_line(text, "…") or text, level)
end

---Calls `action` now or, if the user is typing, once they are back in Normal mode.
---@param action function
function M.after_typing(action)
  if not vim.fn.mode():find("^[iRctsS\19]") then
    return action()
  end
  vim.api.nvim_create_autocmd("ModeChanged", {
    pattern = "*:n",
    once = true,
    callback = vim.schedule_wrap(function()
      M.after_typing(action)
    end),
  })
end

---Some versions of Neovim decode JSON's null as `vim.NIL`, which counts as true.
---@param value any
---@return any
local function without_nulls(value)
  if type(value) == "table" then
    return vim.tbl_map(without_nulls, value)
  end
  if value ~= vim.NIL then
    return value
  end
end

---@param buffer integer
---@return string?
function M.root(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  if name ~= "" and not name:find("^%a[%w+.-]+://") then
    local markers = { ".rein.toml", ".git", "Cargo.toml", "pyproject.toml", "package.json", "go.mod" }
    return vim.fs.root(buffer, markers) or vim.fs.dirname(name)
  end
end

---@param method string
---@param params table
---@param on_result? fun(result: any)
function M.request(method, params, on_result)
  local client = M.get()
  if not client then
    return M.notify("Rein: the server is not running; see :checkhealth rein", vim.log.levels.ERROR)
  end
  client:request(method, params, function(error, result)
    if error then
      M.notify("Rein: " .. error.message, vim.log.levels.ERROR)
    elseif on_result then
      on_result(without_nulls(result))
    end
  end)
end

---@param command string
---@param arguments table
function M.execute(command, arguments)
  -- Whatever follows may close the preview, and with it the edits that were not written.
  if command ~= "amend" then
    require("rein.preview").send_edits()
  end
  M.request("workspace/executeCommand", { command = "rein." .. command, arguments = { next(arguments) and arguments } })
end

---Words that the server has handed back, as when no model was named yet.
---@type string?
local draft

---@type table<string, lsp.Handler>
local handlers = {}

handlers["rein/run"] = function(_, run)
  run = without_nulls(run)
  local has_begun = run.working and not (require("rein.runs").get(run.run) or {}).working
  if has_begun and not require("rein.chat").is_visible() and not require("rein.preview").run() then
    M.notify("Rein: working on " .. run.title)
  end
  require("rein.log").on_run(run)
  require("rein.preview").on_run(run)
  require("rein.runs").update(run)
  require("rein.chat").on_run()
end

handlers["rein/thread"] = function(_, change)
  require("rein.chat").on_thread(without_nulls(change))
end

handlers["rein/draft"] = function(_, params)
  draft = params.text
  require("rein.chat").restore_draft(params.text)
end

handlers["rein/written"] = function(_, written)
  require("rein.written").on_written(written)
end

handlers["rein/log"] = function(_, step)
  require("rein.log").on_step(without_nulls(step))
end

handlers["rein/show"] = function(_, details)
  details = without_nulls(details)
  if #details.changes > 0 then
    return require("rein.preview").open(details)
  end
  M.after_typing(function()
    require("rein.chat").show(details.run)
    -- A question about a plan may follow at once.
    vim.cmd.redraw()
  end)
end

handlers["window/showMessage"] = function(_, params)
  local levels = { vim.log.levels.ERROR, vim.log.levels.WARN }
  require("rein.log").append(params.message)
  local text, level = require("rein.written").with_advice(params.message), levels[params.type]
  -- A verdict must not hold up the window that shows it in full.
  if level == vim.log.levels.WARN and (require("rein.preview").run() or require("rein.chat").is_visible()) then
    text = on_one_line(text, "… (:Rein log)")
  end
  M.notify(text, level)
end

-- Neovim runs a request's handler in a coroutine, which can wait for the user.
---A prompt takes the keys of someone who is typing, and to them `x = 1<CR>` would answer Yes.
local function wait_for_typing()
  local thread = coroutine.running()
  M.after_typing(vim.schedule_wrap(function()
    assert(coroutine.resume(thread))
  end))
  coroutine.yield()
end

handlers["window/showMessageRequest"] = function(...)
  wait_for_typing()
  return vim.lsp.handlers["window/showMessageRequest"](...)
end

handlers["rein/input"] = function(_, params)
  wait_for_typing()
  local thread = coroutine.running()
  local hint = #params.options > 0 and (" [%s]"):format(table.concat(params.options, ", ")) or ""
  vim.schedule(function()
    vim.ui.input({ prompt = params.prompt .. hint .. " ", default = draft }, function(text)
      draft = not text and draft or nil
      coroutine.resume(thread, text or vim.NIL)
    end)
  end)
  return coroutine.yield()
end

---Loads a buffer, and tells why an edit cannot be applied to it, if it cannot.
---@param document { uri: string, version?: integer }
---@param is_new boolean
---@return string?
local function objection(document, is_new)
  local buffer = vim.uri_to_bufnr(document.uri)
  local name = vim.fn.fnamemodify(vim.api.nvim_buf_get_name(buffer), ":.")
  if document.version and vim.lsp.util.buf_versions[buffer] ~= document.version then
    return name .. " has changed"
  end
  if not document.version and vim.bo[buffer].modified then
    return name .. " has changes that Rein has not seen; save it"
  end
  if not document.version and not is_new then
    -- The edit is for the text on the disk, which a hidden buffer can be behind.
    -- A swap file's warning would be an error halfway through the files.
    vim.cmd(("silent! call bufload(%d)"):format(buffer))
    vim.cmd.checktime(buffer)
    local saved = table.concat(vim.fn.readfile(vim.uri_to_fname(document.uri)), "\n")
    local loaded = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
    if saved:gsub("\r", "") ~= loaded:gsub("\r", "") then
      return name .. " differs from its file; load it again with :edit"
    end
  end
  return not vim.bo[buffer].modifiable and name .. " is not 'modifiable'" or nil
end

-- Neovim checks the version of the first file alone, and answers "applied" after skipping it.
handlers["workspace/applyEdit"] = function(_, params, context)
  local client = assert(vim.lsp.get_client_by_id(context.client_id))
  local created, reason = {}, nil
  for _, change in ipairs(without_nulls(params.edit.documentChanges or {})) do
    if change.kind == "create" then
      created[change.uri] = true
    elseif change.textDocument then
      reason = reason or objection(change.textDocument, created[change.textDocument.uri])
    end
  end
  if not reason then
    require("rein.preview").close()
    vim.lsp.util.apply_workspace_edit(params.edit, client.offset_encoding)
  end
  -- Any message sends the changes that are held back. The server needs them to merge, or to see
  -- the edit arrive before the next key changes the text again.
  client:notify("$/rein/flush", vim.empty_dict())
  return { applied = not reason, failureReason = reason }
end

---What a server said of its runs ends with it.
function M.forget()
  require("rein.preview").close()
  require("rein.runs").clear()
end

---Neovim leaves a hidden buffer behind its file, as after `git pull`, and the server would take the
---old text for an unsaved one and check that.
---@param client vim.lsp.Client
local function reload_hidden(client)
  for _, buffer in ipairs(vim.tbl_keys(client.attached_buffers)) do
    local is_hidden = #vim.fn.win_findbuf(buffer) == 0
    if is_hidden and not vim.bo[buffer].modified and vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer)) then
      vim.cmd.checktime(buffer)
    end
  end
end

---@param client vim.lsp.Client
function M.adopt(client)
  client.handlers = vim.tbl_extend("keep", client.handlers, handlers)
  vim.schedule(function()
    require("rein.chat").on_server_start()
  end)
  require("rein.diagnostics").watch()
  -- Neovim gives each server only its own diagnostics.
  local request = client.request
  ---@diagnostic disable-next-line: duplicate-set-field
  function client:request(method, params, ...)
    if method == "textDocument/codeAction" then
      params = vim.deepcopy(params)
      local buffer = vim.uri_to_bufnr(params.textDocument.uri)
      params.context.diagnostics = require("rein.place").diagnostics(buffer, params.range, self.offset_encoding)
    elseif method == "workspace/executeCommand" then
      reload_hidden(self)
    end
    return request(self, method, params, ...)
  end
end

return M
