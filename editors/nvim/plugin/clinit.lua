if vim.g.loaded_clinit then
  return
end
vim.g.loaded_clinit = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('clinit needs Neovim 0.11 or newer', vim.log.levels.WARN)
  return
end

--- Defines a command that calls `module[action](buffer, words...)`, loading the module on first use.
local function command(name, module, action, nargs, desc)
  vim.api.nvim_create_user_command(name, function(call)
    require('clinit.' .. module)[action](require('clinit.panel').source_buffer(), unpack(call.fargs))
  end, { nargs = nargs, desc = desc })
end

command('ClinitOrder', 'order', 'show', '?', 'Show what initializing a class starts')
command('ClinitWhich', 'which', 'show', '*', 'Show which loader defines a class')
command('ClinitLoaders', 'loaders', 'show', 0, 'Show the class loaders')
command('ClinitWitness', 'witness', 'show', 0, "Put a finding's steps in the quickfix list")
command('ClinitExplain', 'explain', 'show', '?', "Show a rule's page")
command('ClinitProve', 'prove', 'run', 0, "Reproduce this file's findings on a JVM")
vim.api.nvim_create_user_command('ClinitWhy', function(call)
  require('clinit.why').show(call.line1, call.line2)
end, { range = '%', desc = "Put the causes of a log's failures in the quickfix list" })

-- Neovim itself reports a missing server only in its log.
vim.api.nvim_create_autocmd('FileType', {
  group = vim.api.nvim_create_augroup('clinit', {}),
  pattern = 'java',
  callback = function()
    local missing = vim.lsp.is_enabled and vim.lsp.is_enabled('clinit') and require('clinit.server').missing()
    if missing then
      vim.notify_once('clinit: ' .. missing .. '; see :help clinit-setup', vim.log.levels.WARN)
    end
  end,
})
