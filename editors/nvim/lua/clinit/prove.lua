-- :ClinitProve, and the code action that leads to it.
local server = require('clinit.server')

local M = {}

local function command_line(client, file)
  local settings = client.settings.clinit or {}
  local words = { server.executable() or 'clinit', 'prove' }
  local separator = vim.fn.has('win32') == 1 and ';' or ':'
  for flag, value in pairs({ ['--jdk='] = settings.jdk, ['--class-path='] = settings.classPath }) do
    table.insert(words, flag .. (type(value) == 'table' and table.concat(value, separator) or value))
  end
  return vim.list_extend(words, { '--', file })
end

function M.run(bufnr)
  if server.is_library_page(bufnr) then
    return server.warn("this is a library's class; prove the file of yours that has the finding")
  end
  local client = server.client(bufnr)
  if not client then
    return
  end
  for attached in pairs(client.attached_buffers) do
    if vim.bo[attached].modified then
      return server.warn(('write %s first: the proof reads the disk'):format(vim.fn.bufname(attached)))
    end
  end
  local file = vim.api.nvim_buf_get_name(bufnr)
  local folder = client.root_dir or vim.fs.dirname(file)
  require('clinit.consent').ask(folder, 'reproduce findings on a JVM', function()
    vim.cmd('botright new')
    -- A list, so no shell is involved.
    vim.fn.jobstart(command_line(client, file), { term = true, cwd = folder })
  end)
end

return M
