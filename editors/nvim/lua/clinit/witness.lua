-- :ClinitWitness
local server = require('clinit.server')

local M = {}

local TYPES = { 'E', 'W', 'I', 'N' }

--- The finding on the cursor's line that starts nearest to the cursor.
---@return vim.Diagnostic?
function M.finding_at_cursor(bufnr)
  local line, column = unpack(vim.api.nvim_win_get_cursor(0))
  local nearest
  for _, found in ipairs(vim.diagnostic.get(bufnr, { lnum = line - 1 })) do
    if found.source == 'clinit' and (not nearest or math.abs(found.col - column) < math.abs(nearest.col - column)) then
      nearest = found
    end
  end
  return nearest
end

function M.show(bufnr)
  local finding = M.finding_at_cursor(bufnr)
  if not finding then
    return server.warn('there is no finding on this line')
  end
  local items = {
    { bufnr = bufnr, lnum = finding.lnum + 1, col = finding.col + 1, type = TYPES[finding.severity], text = finding.message },
  }
  -- One at a time, as locations_to_items would sort the steps by file.
  for number, step in ipairs(finding.user_data.lsp.relatedInformation or {}) do
    local item = vim.lsp.util.locations_to_items({ step.location }, 'utf-16')[1]
    local text = ('%d. %s'):format(number, step.message)
    table.insert(items, { filename = item.filename, lnum = item.lnum, col = item.col, text = text })
  end
  vim.fn.setqflist({}, ' ', { title = 'clinit: ' .. finding.code, items = items })
  vim.cmd('botright copen ' .. math.min(#items, 10))
end

return M
