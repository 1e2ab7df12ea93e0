<?xml version="1.0" encoding="UTF-8"?>
<Faktura xmlns="http://crd.gov.pl/wzor/2025/06/25/13775/">
  <Naglowek>
    <KodFormularza kodSystemowy="FA (3)" wersjaSchemy="1-0E">FA</KodFormularza>
    <WariantFormularza>3</WariantFormularza>
    <DataWytworzeniaFa>2026-05-04T06:54:21Z</DataWytworzeniaFa>
    <SystemInfo>Kasa 109</SystemInfo>
  </Naglowek>
  <Podmiot1>
    <DaneIdentyfikacyjne>
      <NIP>1197690766</NIP>
      <Nazwa>Drukarnia TECHDREWMAR Sp. j.</Nazwa>
    </DaneIdentyfikacyjne>
    <Adres>
      <KodKraju>PL</KodKraju>
      <AdresL1>ul. Próbna 100</AdresL1>
      <AdresL2>16-892 Gdańsk</AdresL2>
    </Adres>
  </Podmiot1>
  <Podmiot2>
    <DaneIdentyfikacyjne>
      <NIP>1111111112</NIP>
      <Nazwa>Zakład Usługowy DREWDREWSTA &amp; Wspólnicy</Nazwa>
    </DaneIdentyfikacyjne>
    <Adres>
      <KodKraju>PL</KodKraju>
      <AdresL1>ul. Leśna 11</AdresL1>
      <AdresL2>31-818 Wrocław</AdresL2>
    </Adres>
    <DaneKontaktowe>
      <Email>biuro184369@example.com</Email>
    </DaneKontaktowe>
    <NrKlienta>64521893</NrKlienta>
    <JST>2</JST>
    <GV>2</GV>
  </Podmiot2>
  <Fa>
    <KodWaluty>PLN</KodWaluty>
    <P_1>2026-05-04</P_1>
    <P_2>FV/1043</P_2>
    <P_13_1>1229.13</P_13_1>
    <P_14_1>282.70</P_14_1>
    <P_15>1511.83</P_15>
    <Adnotacje>
      <P_16>2</P_16>
      <P_17>2</P_17>
      <P_18>2</P_18>
      <P_18A>2</P_18A>
      <Zwolnienie><P_19N>1</P_19N></Zwolnienie>
      <NoweSrodkiTransportu><P_22N>1</P_22N></NoweSrodkiTransportu>
      <P_23>2</P_23>
      <PMarzy><P_PMarzyN>1</P_PMarzyN></PMarzy>
    </Adnotacje>
    <RodzajFaktury>VAT</RodzajFaktury>
    <FaWiersz>
      <NrWierszaFa>1</NrWierszaFa>
      <P_7>Krzesło biurowe, klasa I, model 748</P_7>
      <Indeks>SKU-4457609</Indeks>
      <GTIN>5909050966443</GTIN>
      <P_8A>kg</P_8A>
      <P_8B>3</P_8B>
      <P_9A>409.71</P_9A>
      <P_11>1229.13</P_11>
      <P_12>23</P_12>
    </FaWiersz>
    <Platnosc>
      <Zaplacono>1</Zaplacono>
      <DataZaplaty>2026-05-04</DataZaplaty>
      <FormaPlatnosci>1</FormaPlatnosci>
    </Platnosc>
  </Fa>
</Faktura>
