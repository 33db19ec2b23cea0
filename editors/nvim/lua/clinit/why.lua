-- :ClinitWhy
local server = require('clinit.server')

local M = {}

local function item(text, location)
  local at = location and vim.lsp.util.locations_to_items({ location }, 'utf-16')[1] or {}
  return { filename = at.filename, lnum = at.lnum, col = at.col, text = text }
end

--- `place_in_log` turns a line of the text that was sent into a quickfix position.
local function items(answer, place_in_log)
  local all = {}
  for _, cause in ipairs(answer.findings) do
    local headline = item(('[%s] %s'):format(cause.rule, cause.message), cause.location)
    headline.type = cause.severity == 'error' and 'E' or 'W'
    table.insert(all, cause.location and headline or vim.tbl_extend('force', headline, place_in_log(cause.explains)))
    for number, step in ipairs(cause.related) do
      table.insert(all, item(('%d. %s'):format(number, step.message), step.location))
    end
    for _, fix in ipairs(cause.fixes) do
      table.insert(all, item('fix: ' .. fix.title, cause.location))
    end
  end
  for _, failure in ipairs(answer.unexplained) do
    table.insert(all, vim.tbl_extend('force', { text = failure.reason, type = 'N' }, place_in_log(failure.line)))
  end
  return all
end

--- A log is no Java file, so the buffer that was used last among those with a server picks the project.
local function java_buffer()
  local buffers = vim.tbl_filter(function(buffer)
    return #vim.lsp.get_clients({ name = 'clinit', bufnr = buffer.bufnr }) > 0
  end, vim.fn.getbufinfo({ bufloaded = 1 }))
  table.sort(buffers, function(one, other)
    return one.lastused > other.lastused
  end)
  return buffers[1] and buffers[1].bufnr
end

--- Explains the lines from `first` to `last` of the current buffer.
function M.show(first, last)
  local log, source = vim.api.nvim_get_current_buf(), java_buffer()
  if not source then
    return server.warn('open a Java file of the project first, so that its server runs')
  end
  local params = {
    text = table.concat(vim.api.nvim_buf_get_lines(log, first - 1, last, false), '\n'),
    textDocument = vim.lsp.util.make_text_document_params(source),
  }
  server.request(source, 'clinit/why', params, 'the server has no workspace', function(answer)
    local found = items(answer, function(line)
      return vim.api.nvim_buf_is_valid(log) and { bufnr = log, lnum = first + line - 1 } or {}
    end)
    if #found == 0 then
      return server.warn('the text holds no stack trace, error or thread dump')
    end
    vim.fn.setqflist({}, ' ', { title = 'clinit why', items = found })
    vim.cmd('botright copen')
  end)
end

return M
