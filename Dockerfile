# docker build -t nilwatch .
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN mvn -B -q -pl agents/java,proxy -am -Dmaven.test.skip=true package \
  && mkdir -p /opt/nilwatch \
  && tar -xzf proxy/target/nilwatch-*.tar.gz -C /opt/nilwatch --strip-components 1 --exclude docs --exclude deploy
# Only the modules that the proxy uses, with the class archive that share-classes builds on.
RUN jlink --output /opt/java --no-header-files --no-man-pages \
  --add-modules java.logging,java.management,java.naming,java.net.http,jdk.crypto.ec,jdk.unsupported \
  && /opt/java/bin/java -Xshare:dump >/dev/null

# The applications in deploy/compose.
FROM build AS shop
RUN mvn -B -q -pl lab/programs -am -Dmaven.test.skip=true package && chmod -R a+rX /src
USER 65532:65532
ENTRYPOINT ["java", "-Xmx64m", "-cp", "lab/programs/target/nilwatch-lab.jar", "io.nilwatch.lab.demo.Shop"]

FROM debian:12-slim
ENV JAVA_HOME=/opt/java LANG=C.UTF-8 PATH=/opt/nilwatch/bin:$PATH
COPY --from=build /opt/java /opt/java
COPY --from=build /opt/nilwatch /opt/nilwatch
RUN share-classes && mkdir -m 1777 -p /var/lib/nilwatch
# Open windows are noted here, so that they outlive a restart of a container with a read-only root.
VOLUME /var/lib/nilwatch
USER 65532:65532
ENTRYPOINT ["nilwatch"]
