-- ARGV: the running record, the lease. It reads first, so a full or read-only server still shows a record.
local found = redis.call('GET', KEYS[1])
if not found then
  redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
end
return found
