-- Format 3, as probe.lua explains.
-- ARGV: the finished record, its lifetime. A running record starts with the bytes 1, 0. Of any other, the first 11 bytes
-- tell the state and the owner.
local found = redis.call('GET', KEYS[1])
if not found then
  redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
elseif string.sub(found, 1, 2) ~= '\1\0' then
  return string.sub(found, 1, 11)
elseif redis.pcall('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]).err then
  -- A full server must still record a call that it let in. It allows PEXPIRE, and then the rest of the script.
  redis.call('PEXPIRE', KEYS[1], ARGV[2])
  redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
end
return found
