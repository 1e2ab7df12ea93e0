# From the repository's root: docker build -f infra/docker/Dockerfile -t ksef-pipeline .
ARG NODE_VERSION=24

FROM node:${NODE_VERSION}-slim AS build
WORKDIR /src
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund && npm run bundle
RUN npm prune --omit=dev --ignore-scripts --no-audit --no-fund && rm -r node_modules/@ksef-pipeline

FROM node:${NODE_VERSION}-slim
WORKDIR /app
COPY --from=build /src/node_modules node_modules
COPY --from=build /src/package.json /src/LICENSE ./
COPY --from=build /src/dist dist
RUN ln -s /app/dist/cli.js /usr/local/bin/ksef-pipeline && install -d -o node -g node -m 700 /data
# The image's user "node", by number so that Kubernetes can tell that it is not root.
USER 1000:1000
ENV NODE_ENV=production KSEF_DATA_DIR=/data KSEF_HTTP_HOST=0.0.0.0
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --start-period=30s CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.KSEF_HTTP_PORT ?? 8080}/readyz`).then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["ksef-pipeline"]
CMD ["serve"]
