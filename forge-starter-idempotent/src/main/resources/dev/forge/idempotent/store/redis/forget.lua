-- Answers nil if it deleted nothing. A running record starts with the bytes 1, 0.
local found = redis.call('GET', KEYS[1])
if not found or string.sub(found, 1, 2) == '\1\0' then
  return false
end
redis.call('DEL', KEYS[1])
return 'forgotten'
