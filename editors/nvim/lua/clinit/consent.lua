-- Neovim has no trusted workspaces, so running a workspace's code takes a yes, once a session.
local M = {}

local granted = {}

---@param folder string
---@param what string completes "Let clinit ..."
---@param on_yes fun()
function M.ask(folder, what, on_yes)
  local question = ("Let clinit %s in %s? This runs that folder's code."):format(what, folder)
  if granted[question] then
    return on_yes()
  end
  vim.ui.select({ 'No', 'Yes' }, { prompt = question }, function(answer)
    if answer == 'Yes' then
      granted[question] = true
      on_yes()
    end
  end)
end

return M
