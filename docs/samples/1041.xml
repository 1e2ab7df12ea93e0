<?xml version="1.0" encoding="UTF-8"?>
<Faktura xmlns="http://crd.gov.pl/wzor/2025/06/25/13775/">
  <Naglowek>
    <KodFormularza kodSystemowy="FA (3)" wersjaSchemy="1-0E">FA</KodFormularza>
    <WariantFormularza>3</WariantFormularza>
    <DataWytworzeniaFa>2026-05-04T09:32:29Z</DataWytworzeniaFa>
    <SystemInfo>Kasa 189</SystemInfo>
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
      <NIP>5265877635</NIP>
      <Nazwa>Pracownia KOMEXŻEL Sp. z o.o.</Nazwa>
    </DaneIdentyfikacyjne>
    <Adres>
      <KodKraju>PL</KodKraju>
      <AdresL1>ul. Łąkowa 23</AdresL1>
      <AdresL2>96-891 Kraków</AdresL2>
    </Adres>
    <DaneKontaktowe>
      <Email>biuro446653@example.com</Email>
    </DaneKontaktowe>
    <NrKlienta>94972096</NrKlienta>
    <JST>2</JST>
    <GV>2</GV>
  </Podmiot2>
  <Fa>
    <KodWaluty>PLN</KodWaluty>
    <P_1>2026-05-04</P_1>
    <P_2>FV/1041</P_2>
    <P_13_1>395.48</P_13_1>
    <P_14_1>90.96</P_14_1>
    <P_15>486.44</P_15>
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
      <P_7>Farba ścienna, średni, model 002</P_7>
      <Indeks>SKU-9740456</Indeks>
      <GTIN>5908763058059</GTIN>
      <P_8A>szt.</P_8A>
      <P_8B>1</P_8B>
      <P_9A>395.48</P_9A>
      <P_11>395.48</P_11>
      <P_12>23</P_12>
    </FaWiersz>
    <Platnosc>
      <Zaplacono>1</Zaplacono>
      <DataZaplaty>2026-05-04</DataZaplaty>
      <FormaPlatnosci>6</FormaPlatnosci>
    </Platnosc>
  </Fa>
</Faktura>
