-- The runs that the server has told of.

---@class rein.Run
---@field run string
---@field title string
---@field updated string
---@field time string
---@field word? string
---@field answer? string
---@field state "running"|"pending"|"applying"|"applied"|"partly_applied"|"discarded"|"done"
---@field proposalState? "checking"|"pending"|"applied"|"partly_applied"|"undone"|"discarded"
---@field working boolean
---@field status string
---@field evidence? { verdict: string, strength?: string, checking: boolean, reason: string, concerns: table[] }
---@field summary string[]
---@field remarks rein.Remark[]
---@field isQuickFix boolean
---@field canRevise boolean
---@field canAllow boolean

---A flag, a concern, or a flag that the user has accepted.
---@class rein.Remark
---@field label "flagged"|"concern"|"allowed"
---@field kind string
---@field uri string
---@field path string
---@field line? integer
---@field message string

---@class rein.Hunk
---@field id string
---@field line integer
---@field added integer
---@field preview string

---@class rein.Change
---@field hunks rein.Hunk[]
---@field uri string
---@field path string
---@field before? string
---@field after? string

---@class rein.Details: rein.Run
---@field changes rein.Change[]
---@field warning? string
---@field log string[]

local M = {}

---@type table<string, rein.Run>
local runs = {}

---@param run rein.Run
function M.update(run)
  runs[run.run] = run
  vim.api.nvim_exec_autocmds("User", { pattern = "ReinRun", data = run, modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

---@param id string
---@return rein.Run?
function M.get(id)
  return runs[id]
end

function M.clear()
  runs = {}
  vim.cmd.redrawstatus({ bang = true })
end

---Those that are going or pending, newest first.
---@return rein.Run[]
function M.active()
  local active = vim.tbl_filter(function(run)
    return run.working or run.state == "pending" or run.state == "applying"
  end, vim.tbl_values(runs))
  table.sort(active, function(a, b)
    return a.run > b.run
  end)
  return active
end

return M
