#include "audio/recorder_metadata.h"
#include "support/support.h"

namespace soundmark {
namespace {

std::string start_of(const Path& path, const WavChunks& chunks = {}) {
  const std::optional<ClockTime> start = provenance(path, chunks).start;
  return start ? start->text() : "none";
}

TEST(Clock, ReadsTheNamesThatRecordersGive) {
  for (const char* name : {"20240528_235955.WAV", "S4A01234_20240528_235955.wav", "SMM1__0__20240528$235955.wav",
                           "20240528235955.flac", "site 3 2024-05-28 23.59.55.wav", "2024-05-28T23-59-55.wav",
                           "20240528_235955T.WAV", "20240528_235955-0001.wav"}) {
    EXPECT_EQ(start_of(name), "2024-05-28T23:59:55") << name;
  }
  EXPECT_EQ(start_of("20240528T235955Z.wav"), "2024-05-28T23:59:55+00:00");
  EXPECT_EQ(start_of("20240528T235955+1000_REC.flac"), "2024-05-28T23:59:55+10:00");
  for (const char* name :
       {"b020_90_100.wav", "20240230_120000.wav", "20240528_246000.wav", "120240528_235955.wav", "20240528.wav"}) {
    EXPECT_EQ(start_of(name), "none") << name;
  }
}

TEST(Clock, ReadsZonesAndRefusesSlips) {
  for (const char* text : {"+5:30", "+05:30", "0530", "UTC+5:30", "gmt+530", "5.5"})
    EXPECT_EQ(parse_utc_offset(text), 330) << text;
  EXPECT_EQ(parse_utc_offset("-3:30"), -210);
  EXPECT_EQ(parse_utc_offset("Z"), 0);
  for (const char* text : {"", "CET", "+5.30", "+15", "2h"}) EXPECT_FALSE(parse_utc_offset(text)) << text;
}

TEST(Clock, ReadsBackWhatItWrites) {
  Random random("clock", {});
  for (int i = 0; i < 300; ++i) {
    const ClockTime time{400000000000 + random.below(6000000000000), static_cast<int>(15 * between(-48, 56, random))};
    const ClockTime read = parse_clock_time(time.text()).value_or(ClockTime{});
    EXPECT_EQ(read.local_ms, time.local_ms);
    EXPECT_EQ(read.in_zone(60).since(time), 0);
  }
}

TEST(Clock, TellsRecordersApartButNotTheirDays) {
  const auto recorder = [](const char* path) { return provenance(path, {}).recorder; };
  EXPECT_EQ(recorder("site1/20240528/20240528_235955.WAV"), recorder("site1/20240529/20240529_000055.WAV"));
  EXPECT_EQ(recorder("ZOOM0001/ZOOM0001_LR.WAV"), recorder("ZOOM0002/ZOOM0002_LR.WAV"));
  EXPECT_NE(recorder("ZOOM0001/ZOOM0001_Tr1.WAV"), recorder("ZOOM0001/ZOOM0001_Tr2.WAV"));
  EXPECT_NE(recorder("site1/20240528_235955.WAV"), recorder("site2/20240528_235955.WAV"));
  EXPECT_NE(recorder("S4A001_20240528_235955.WAV"), recorder("S4A002_20240528_235955.WAV"));
  EXPECT_NE(recorder("20240528_235955_north.WAV"), recorder("20240528_235955_south.WAV"));
}

}  // namespace
}  // namespace soundmark
