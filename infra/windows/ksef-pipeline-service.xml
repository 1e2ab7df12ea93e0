<!-- For WinSW 2, whose program goes beside this file as ksef-pipeline-service.exe. See docs/deployment.md. -->
<service>
  <id>ksef-pipeline</id>
  <name>ksef-pipeline</name>
  <description>Registers invoices with KSeF</description>
  <executable>%ProgramFiles%\nodejs\node.exe</executable>
  <arguments>"%BASE%\node_modules\ksef-pipeline\dist\cli.js" serve</arguments>
  <env name="KSEF_CONFIG" value="%ProgramData%\ksef-pipeline\config.yaml"/>
  <env name="KSEF_DATA_DIR" value="%ProgramData%\ksef-pipeline\data"/>
  <!-- WinSW stops it with Ctrl-C. The drain takes up to 25 s, and closing the ledger 3 s more. -->
  <stoptimeout>35 sec</stoptimeout>
  <onfailure action="restart" delay="5 sec"/>
  <startmode>Automatic</startmode>
  <logpath>%ProgramData%\ksef-pipeline\logs</logpath>
  <log mode="roll-by-size">
    <sizeThreshold>10240</sizeThreshold>
    <keepFiles>8</keepFiles>
  </log>
</service>
