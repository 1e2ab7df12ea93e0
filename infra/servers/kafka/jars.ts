import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { runTool } from '../tool.ts';

const VERSION = process.env.KAFKA_TEST_VERSION ?? '4.1.2';
/** Found through a workspace, since the benchmark runs this file from a bundle elsewhere. */
const ROOT = join(createRequire(import.meta.url).resolve('@ksef-pipeline/kafka/service'), '../../../..');
const POM = join(ROOT, 'infra/servers/kafka/pom.xml');
const FOLDER = join(ROOT, '.cache', `kafka-${VERSION}`);

/** A small heap and the quick compiler only: these JVMs are short-lived, and share the machine with the product. */
export const JVM_FLAGS = ['-Xmx512m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'];

/** The class path of the broker and the Java clients. Maven fetches the jars the first time. */
export async function kafkaClassPath(): Promise<string> {
  if (!existsSync(FOLDER)) {
    const partial = `${FOLDER}.${process.pid}`;
    const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies';
    const options = [`-Dkafka.version=${VERSION}`, `-DoutputDirectory=${partial}`];
    await runTool('mvn', 'maven', ['--quiet', '--batch-mode', '--file', POM, goal, ...options]);
    // Another run may have finished first.
    await rename(partial, FOLDER).catch(() => rm(partial, { recursive: true }));
  }
  return join(FOLDER, '*');
}

export async function runJava(args: string[], input?: string): Promise<string> {
  const logging = '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn';
  return runTool(
    'java',
    'default-jdk-headless',
    [...JVM_FLAGS, logging, '-cp', await kafkaClassPath(), ...args],
    input,
  );
}
