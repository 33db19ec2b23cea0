-- Talking to the language server.
local M = {}

---@type table<integer, {state: string, message: string?, incomplete: string[]?}>
M.statuses = {}

---@param message string
function M.warn(message)
  vim.notify('clinit: ' .. message, vim.log.levels.WARN)
end

--- Neovim 0.11 decodes a JSON null as nil, and 0.12 as vim.NIL.
local function without_nulls(value)
  if value == vim.NIL then
    return nil
  end
  return type(value) == 'table' and vim.tbl_map(without_nulls, value) or value
end

function M.set_status(client_id, status)
  status = without_nulls(status)
  if status.state == 'error' and not vim.deep_equal(status, M.statuses[client_id]) then
    M.warn(status.message or 'the server reports an error')
  end
  M.statuses[client_id] = status
  vim.cmd('redrawstatus!')
end

--- For a status line: `clinit: ready`, `indexing`, `incomplete` or `error`; empty without a server.
---@param bufnr integer? the current buffer by default
---@return string
function M.status(bufnr)
  local client = vim.lsp.get_clients({ name = 'clinit', bufnr = bufnr or 0 })[1]
  local status = client and M.statuses[client.id]
  if not status then
    return ''
  end
  return 'clinit: ' .. (status.incomplete and 'incomplete' or status.state)
end

--- The configured executable, or nil where `cmd` is a function.
---@return string?
function M.executable()
  local cmd = vim.lsp.config.clinit.cmd
  return type(cmd) == 'table' and cmd[1] or nil
end

--- Why the server cannot be started, if so.
---@return string?
function M.missing()
  local executable = M.executable()
  if executable and vim.fn.executable(executable) == 0 then
    return ('cannot find the executable `%s`'):format(executable)
  end
end

--- Whether a buffer has a read-only file that a server has made of a class in a library.
function M.is_library_page(bufnr)
  return vim.uri_from_bufnr(bufnr):find('/clinit%-%w+/%d+/[^/]+$') ~= nil
end

--- The server that last had to do with a buffer, and so made the pages that are opened next.
local last_client_id

--- The buffer's server. Tells the user if there is none.
---@return vim.lsp.Client?
function M.client(bufnr)
  local client = vim.lsp.get_clients({ name = 'clinit', bufnr = bufnr })[1]
  if not client and M.is_library_page(bufnr) then
    client = last_client_id and vim.lsp.get_client_by_id(last_client_id) or vim.lsp.get_clients({ name = 'clinit' })[1]
  end
  if not client then
    return M.warn('no server is attached to this buffer; open a Java file, or run :checkhealth clinit')
  end
  last_client_id = client.id
  return client
end

--- Names a class to the server: by `class` if given, else by the cursor.
function M.class_query(bufnr, class)
  local window = vim.api.nvim_get_current_buf() == bufnr and 0 or vim.fn.bufwinid(bufnr)
  if class or window == -1 then
    return { textDocument = vim.lsp.util.make_text_document_params(bufnr), class = class }
  end
  return vim.lsp.util.make_position_params(window, 'utf-16')
end

--- Calls `on_result` with the answer. An error, or `nothing` for a null answer, goes to the user instead.
---@param nothing string
function M.request(bufnr, method, params, nothing, on_result)
  local client = M.client(bufnr)
  if not client then
    return
  end
  client:request(method, params, function(err, result)
    result = without_nulls(result)
    if result then
      on_result(result)
    else
      M.warn(err and err.message or nothing)
    end
  end, bufnr)
end

return M
