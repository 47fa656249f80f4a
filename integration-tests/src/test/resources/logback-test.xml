<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level [%thread] %logger{30}: %msg%n%ex{12}</pattern>
    </encoder>
  </appender>
  <logger name="kafka" level="ERROR"/>
  <logger name="org.apache.kafka" level="ERROR"/>
  <logger name="org.apache.activemq" level="ERROR"/>
  <logger name="org.apache.dubbo" level="ERROR"/>
  <logger name="io.lettuce" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="console"/>
  </root>
</configuration>
