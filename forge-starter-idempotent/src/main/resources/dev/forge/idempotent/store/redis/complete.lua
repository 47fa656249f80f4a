-- ARGV: the finished record, its lifetime. A running record starts with the bytes 1, 0.
local found = redis.call('GET', KEYS[1])
if not found or string.sub(found, 1, 2) == '\1\0' then
  redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
end
return found
