return redis.call('MEMORY', 'USAGE', redis.call('RANDOMKEY'))
