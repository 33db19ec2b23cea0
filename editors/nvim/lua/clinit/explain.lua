-- :ClinitExplain
local server = require('clinit.server')

local M = {}

local function open(bufnr, rule)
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

---@param rule string? by default that of the finding on the cursor's line
function M.show(bufnr, rule)
  if rule then
    return open(bufnr, rule)
  end
  local rules = {}
  for _, finding in ipairs(require('clinit.witness').findings_at_cursor(bufnr) or {}) do
    if not vim.list_contains(rules, finding.code) then
      table.insert(rules, finding.code)
    end
  end
  if #rules == 1 then
    open(bufnr, rules[1])
  elseif #rules > 1 then
    vim.ui.select(rules, { prompt = 'Explain' }, function(chosen)
      return chosen and open(bufnr, chosen)
    end)
  end
end

return M
