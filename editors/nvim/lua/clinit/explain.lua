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

local function choose(bufnr, rules)
  vim.ui.select(rules, { prompt = 'Explain' }, function(chosen)
    return chosen and open(bufnr, chosen)
  end)
end

---@param rule string? by default that of the finding on the cursor's line, or one from a list
function M.show(bufnr, rule)
  if rule then
    return open(bufnr, rule)
  end
  local here = {}
  for _, found in ipairs(vim.diagnostic.get(bufnr, { lnum = vim.fn.line('.') - 1 })) do
    if found.source == 'clinit' and found.code and not vim.list_contains(here, found.code) then
      table.insert(here, found.code)
    end
  end
  if #here == 1 then
    return open(bufnr, here[1])
  elseif #here > 1 then
    return choose(bufnr, here)
  end
  server.request(bufnr, 'clinit/rules', vim.empty_dict(), 'there are no rules', function(rules)
    choose(bufnr, vim.tbl_map(function(each)
      return each.name
    end, rules))
  end)
end

return M
