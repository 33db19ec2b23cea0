-- :ClinitExplain
local server = require('clinit.server')

local M = {}

---@param rule string? by default that of the finding on the cursor's line
function M.show(bufnr, rule)
  rule = rule or (require('clinit.witness').finding_at_cursor(bufnr) or {}).code
  if not rule then
    return server.warn('there is no finding on this line; name a rule')
  end
  server.request(bufnr, 'clinit/ruleDoc', { rule = rule }, 'no rule is named ' .. rule, function(page)
    local buffer = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_lines(buffer, 0, -1, true, vim.split(page, '\n', { trimempty = true }))
    vim.api.nvim_open_win(buffer, true, { split = 'above' })
    vim.bo[buffer].modifiable = false
    vim.bo[buffer].bufhidden = 'wipe'
    vim.bo[buffer].filetype = 'markdown'
    vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buffer, desc = 'Close', nowait = true })
  end)
end

return M
