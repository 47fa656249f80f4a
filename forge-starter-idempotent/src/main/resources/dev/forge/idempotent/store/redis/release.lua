-- ARGV: the owner's running record.
local found = redis.call('GET', KEYS[1])
if found == ARGV[1] then
  redis.call('DEL', KEYS[1])
end
return found
