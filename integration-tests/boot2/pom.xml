<?xml version="1.0" encoding="UTF-8"?>
<!-- OldestBootIT copies this application out of the checkout, and fills in the starter's version. -->
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.springframework.boot</groupId>
    <artifactId>spring-boot-starter-parent</artifactId>
    <version>2.7.18</version>
    <relativePath/>
  </parent>

  <groupId>shop</groupId>
  <artifactId>shop</artifactId>
  <version>1</version>

  <dependencies>
    <dependency>
      <groupId>dev.forge</groupId>
      <artifactId>forge-starter-idempotent</artifactId>
      <version>STARTER_VERSION</version>
    </dependency>
  </dependencies>
</project>
