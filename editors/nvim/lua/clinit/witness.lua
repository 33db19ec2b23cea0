-- :ClinitWitness
local server = require('clinit.server')

local M = {}

local TYPES = { 'E', 'W', 'I', 'N' }

--- The findings on the cursor's line. Tells the user if there are none.
---@return vim.Diagnostic[]?
function M.findings_at_cursor(bufnr)
  local findings = vim.tbl_filter(function(found)
    return found.source == 'clinit'
  end, vim.diagnostic.get(bufnr, { lnum = vim.fn.line('.') - 1 }))
  if #findings > 0 then
    return findings
  end
  server.warn('there is no finding on this line')
end

local function add_items(items, finding)
  table.insert(items, {
    bufnr = finding.bufnr,
    lnum = finding.lnum + 1,
    col = finding.col + 1,
    type = TYPES[finding.severity],
    text = finding.message,
  })
  -- One at a time, as locations_to_items would sort the steps by file.
  for number, step in ipairs(finding.user_data.lsp.relatedInformation or {}) do
    local item = vim.lsp.util.locations_to_items({ step.location }, 'utf-16')[1]
    local text = ('%d. %s'):format(number, step.message)
    table.insert(items, { filename = item.filename, lnum = item.lnum, col = item.col, text = text })
  end
  return items
end

function M.show(bufnr)
  local findings = M.findings_at_cursor(bufnr)
  if findings then
    local items = vim.iter(findings):fold({}, add_items)
    vim.fn.setqflist({}, ' ', { title = 'clinit witness', items = items })
    vim.cmd('botright copen')
  end
end

return M
