<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.nilwatch</groupId>
    <artifactId>nilwatch-parent</artifactId>
    <version>0.3.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>
  <artifactId>nilwatch-lab</artifactId>
  <description>The demo and the benchmarks. They drive the proxy from outside.</description>

  <properties>
    <script.forks>2</script.forks>
    <!-- A proxy that lives for seconds would spend them compiling. -->
    <proxy.options>-XX:TieredStopAtLevel=1</proxy.options>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.nilwatch</groupId>
      <artifactId>nilwatch-kit</artifactId>
    </dependency>
    <dependency>
      <groupId>redis.clients</groupId>
      <artifactId>jedis</artifactId>
    </dependency>
    <dependency>
      <groupId>io.lettuce</groupId>
      <artifactId>lettuce-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.data</groupId>
      <artifactId>spring-data-redis</artifactId>
    </dependency>
    <dependency>
      <groupId>io.opentelemetry</groupId>
      <artifactId>opentelemetry-sdk-trace</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <version>2.14.0</version>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>2.0.20</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>2.0.20</version>
      <scope>runtime</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- The long runs score the proxy, and so need the machine to themselves. -->
    <profile>
      <id>long</id>
      <activation>
        <property>
          <name>nilwatch.long</name>
        </property>
      </activation>
      <properties>
        <script.forks>1</script.forks>
        <proxy.options>-XX:TieredStopAtLevel=4</proxy.options>
      </properties>
    </profile>
  </profiles>

  <build>
    <finalName>nilwatch-lab</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifest>
              <addClasspath>true</addClasspath>
              <classpathPrefix>lib/</classpathPrefix>
            </manifest>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputDirectory>${project.build.directory}/lib</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!-- The scripts are tested as a user runs them, so after the jars are built. -->
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <forkCount>${script.forks}</forkCount>
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
          <environmentVariables>
            <!-- Maven empties a value that is only an unknown property, hence the 0. -->
            <TEST_FORK>0${surefire.forkNumber}</TEST_FORK>
            <JAVA_OPTS>${proxy.options}</JAVA_OPTS>
          </environmentVariables>
          <systemPropertyVariables>
            <nilwatch.root>${maven.multiModuleProjectDirectory}</nilwatch.root>
            <nilwatch.version>${project.version}</nilwatch.version>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
