-- Succeeds only where a claim would.
redis.call('SET', KEYS[1], '', 'PX', 1)
return false
