-- Make one change, or nothing. ARGV holds steps of four: what to do, a key, a field and a value.
-- Redis cannot roll a script back, so the caller lists every check before the first write.
-- Returns 0, or the number of the step whose check failed.
local call = redis.call
for at = 1, #ARGV, 4 do
  local step, key, field, value = ARGV[at], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3]
  if step == 'add' then
    if call('HINCRBY', key, field, value) == 0 then call('HDEL', key, field) end
  elseif step == 'list' then
    call('ZADD', key, '0', field)
  elseif step == 'unlist' then
    call('ZREM', key, field)
  elseif step == 'put' then
    call('HSET', key, field, value)
  elseif step == 'delete' then
    call('HDEL', key, field)
  elseif step == 'remove' then
    call('UNLINK', key)
  elseif step == 'append' then
    call('XADD', key, '*', field, value)
  elseif step == 'equal' then
    if call('HGET', key, field) ~= value then return (at + 3) / 4 end
  elseif step == 'absent' then
    if call('HEXISTS', key, field) == 1 then return (at + 3) / 4 end
  end
end
return 0
