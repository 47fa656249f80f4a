<configuration>
  <include resource="org/springframework/boot/logging/logback/defaults.xml"/>
  <include resource="org/springframework/boot/logging/logback/console-appender.xml"/>
  <appender name="FILE" class="ch.qos.logback.core.FileAppender">
    <file>benchmarks/target/duplicates.log</file>
    <append>false</append>
    <encoder>
      <pattern>${FILE_LOG_PATTERN}</pattern>
    </encoder>
  </appender>
  <logger name="dev.forge.idempotent.duplicates" additivity="false">
    <appender-ref ref="FILE"/>
  </logger>
  <root level="ERROR">
    <appender-ref ref="CONSOLE"/>
  </root>
</configuration>
