-- Succeeds only where a claim would. Each format has a text of its own here, so the script cache shows which have connected.
-- Format 3.
redis.call('SET', KEYS[1], '', 'PX', 1)
return false
