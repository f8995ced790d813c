-- Make one change, or nothing. Returns 0, or the number of the step whose check failed.
--
-- ARGV[1] is a MessagePack list of steps: what to do, a key, a field and an operand. That is an
-- amount to add, or the place in ARGV of a value, since Redis's decoder takes no binary values.
-- Redis cannot roll a script back, so the caller lists every check before the first write.
local call = redis.call
for at, step in ipairs(cmsgpack.unpack(ARGV[1])) do
  local action, key, field, operand = step[1], step[2], step[3], step[4]
  if action == 'add' then
    if call('HINCRBY', key, field, operand) == 0 then call('HDEL', key, field) end
  elseif action == 'list' then
    call('ZADD', key, '0', field)
  elseif action == 'unlist' then
    call('ZREM', key, field)
  elseif action == 'put' then
    call('HSET', key, field, ARGV[operand])
  elseif action == 'delete' then
    call('HDEL', key, field)
  elseif action == 'remove' then
    call('UNLINK', key)
  elseif action == 'append' then
    call('XADD', key, '*', field, ARGV[operand])
  elseif action == 'equal' then
    if call('HGET', key, field) ~= ARGV[operand] then return at end
  elseif action == 'absent' then
    if call('HEXISTS', key, field) == 1 then return at end
  end
end
return 0
