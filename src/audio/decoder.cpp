#include "audio/decoder.h"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
}

#include <array>
#include <cmath>
#include <exception>

#include "audio/byte_source.h"
#include "audio/riff.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "dsp/front_end_options.h"

namespace soundmark {
namespace {

/// Containers that hold their own sound. Playlists and scripts, which name other files, are left out.
constexpr const char* containers =
    "wav,w64,aiff,caf,au,flac,ogg,mp3,aac,mov,matroska,avi,asf,wv,ape,tta,ac3,eac3,amr,nistsphere,mpegts,mpeg,flv";

std::string describe(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  return text.data();
}

/// The bytes that FFmpeg reads, through its callbacks.
struct Source {
  ByteSource bytes;
  std::exception_ptr failure;

  static int read(void* opaque, uint8_t* out, int size) {
    auto& source = *static_cast<Source*>(opaque);
    try {
      const Index got = source.bytes.read(out, size);
      return got > 0 ? static_cast<int>(got) : AVERROR_EOF;
    } catch (const InputError&) {
      source.failure = std::current_exception();
      return AVERROR(EIO);
    }
  }

  static int64_t seek(void* opaque, int64_t offset, int whence) {
    ByteSource& bytes = static_cast<Source*>(opaque)->bytes;
    const std::optional<InputFile>& file = bytes.file();
    if (!file) return AVERROR(ESPIPE);
    if (whence == AVSEEK_SIZE) return file->size();
    if (whence == SEEK_CUR) offset += bytes.position();
    if (whence == SEEK_END) offset += file->size();
    if (offset < 0) return AVERROR(EINVAL);
    bytes.seek(offset);
    return offset;
  }
};

template <class Sample>
void convert(const AVFrame& frame, float offset, float scale, float* __restrict out) {
  const Index channels = frame.ch_layout.nb_channels;
  const Index frames = frame.nb_samples;
  const bool planar = channels == 1 || av_sample_fmt_is_planar(static_cast<AVSampleFormat>(frame.format)) != 0;
  for (Index c = 0; c < channels; ++c, out += frames) {
    const auto* in = reinterpret_cast<const Sample*>(frame.extended_data[planar ? c : 0]);
    const auto convert_every = [&](const Sample* first, Index step) {
      for (Index i = 0; i < frames; ++i) out[i] = (static_cast<float>(first[i * step]) - offset) * scale;
    };
    // Constant steps let the compiler vectorise the usual cases.
    if (planar) {
      convert_every(in, 1);
    } else if (channels == 2) {
      convert_every(in + c, 2);
    } else {
      convert_every(in + c, channels);
    }
  }
}

void to_floats(const AVFrame& frame, float* out) {
  switch (av_get_packed_sample_fmt(static_cast<AVSampleFormat>(frame.format))) {
    case AV_SAMPLE_FMT_U8: convert<uint8_t>(frame, 128, 0x1p-7F, out); break;
    case AV_SAMPLE_FMT_S16: convert<int16_t>(frame, 0, 0x1p-15F, out); break;
    case AV_SAMPLE_FMT_S32: convert<int32_t>(frame, 0, 0x1p-31F, out); break;
    case AV_SAMPLE_FMT_S64: convert<int64_t>(frame, 0, 0x1p-63F, out); break;
    case AV_SAMPLE_FMT_FLT: convert<float>(frame, 0, 1, out); break;
    default: convert<double>(frame, 0, 1, out);
  }
}

}  // namespace

struct Decoder::State {
  template <class Origin>
  explicit State(const Origin& origin) : source{ByteSource(origin)} {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    av_frame_free(&frame);
    av_packet_free(&packet);
    avcodec_free_context(&codec);
    avformat_close_input(&format);
    if (io) av_freep(static_cast<void*>(&io->buffer));
    avio_context_free(&io);
  }

  void open(const RawFormat& raw);
  void open_container(const RawFormat& raw);
  void read_to_real_end();
  void open_codec();
  void feed_codec();
  bool ends_anywhere() const { return open_ended || !source.bytes.file(); }
  void set_wav_packet_bytes(int bytes) const { av_opt_set_int(format, "max_size", bytes, AV_OPT_SEARCH_CHILDREN); }

  Source source;
  AVIOContext* io = nullptr;
  AVFormatContext* format = nullptr;
  const AVStream* stream = nullptr;
  AVCodecContext* codec = nullptr;
  AVPacket* packet = av_packet_alloc();
  AVFrame* frame = av_frame_alloc();
  Buffer samples;
  double decoded_s = 0;
  bool damaged = false;
  bool open_ended = false;
};

void Decoder::State::open_container(const RawFormat& raw) {
  const std::string& path = source.bytes.name();
  const std::string magic = source.bytes.peek(4);
  if (magic.empty()) throw InputError("{} is empty", path);
  // FFmpeg opens these, and then takes their samples for little-endian.
  if (magic == "RIFX") throw InputError("{} is a big-endian WAV (RIFX); convert it to ordinary WAV", path);

  constexpr int block = 1 << 15;
  io = avio_alloc_context(static_cast<uint8_t*>(av_malloc(block)), block, 0, &source, Source::read, nullptr,
                          source.bytes.file() ? Source::seek : nullptr);
  format = avformat_alloc_context();
  if (!io || !format || !packet || !frame) throw std::bad_alloc();
  format->pb = io;
  format->io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) { return AVERROR(EPERM); };
  format->format_whitelist = av_strdup(containers);
  format->protocol_whitelist = av_strdup("none");
  // FFmpeg searches the first packets of 16-bit WAV for other formats, which takes many times longer than decoding the
  // file. So it gets one packet to search, and that one is small.
  format->max_probe_packets = 1;
  AVDictionary* options = nullptr;
  if (!raw.coding.empty()) {
    format->iformat = av_find_input_format(raw.coding.c_str());
    av_dict_set(&options, "format_whitelist", raw.coding.c_str(), 0);
    av_dict_set_int(&options, "sample_rate", raw.sample_rate, 0);
    av_dict_set(&options, "ch_layout", fmt::format("{}C", raw.channels).c_str(), 0);
  }
  // No name is given, so the content alone decides the format.
  const int status = avformat_open_input(&format, "", format->iformat, &options);
  av_dict_free(&options);
  if (source.failure) std::rethrow_exception(source.failure);
  if (status < 0) throw InputError("{} is not audio in a known format, or its header is damaged", path);
}

void Decoder::State::open_codec() {
  const std::string& path = source.bytes.name();
  const auto first_audio = [&]() -> const AVStream* {
    for (const AVStream* candidate : std::span(format->streams, format->nb_streams)) {
      if (candidate->codecpar->codec_type == AVMEDIA_TYPE_AUDIO) return candidate;
    }
    return nullptr;
  };
  // Searching the packets is slow, and only broadcast streams need it.
  if (!first_audio()) {
    format->max_probe_packets = 2500;
    avformat_find_stream_info(format, nullptr);
  }
  stream = first_audio();
  if (!stream) throw InputError("{} has no sound track", path);
  for (AVStream* other : std::span(format->streams, format->nb_streams)) {
    if (other != stream) other->discard = AVDISCARD_ALL;
  }
  const AVCodecID id = stream->codecpar->codec_id;
  if (id == AV_CODEC_ID_PCM_S16LE || !source.bytes.file()) set_wav_packet_bytes(1024);
  const AVCodec* decoder = avcodec_find_decoder(id);
  if (!decoder) throw InputError("{} is coded as '{}', which cannot be decoded", path, avcodec_get_name(id));
  codec = avcodec_alloc_context3(decoder);
  if (!codec) throw std::bad_alloc();
  int status = avcodec_parameters_to_context(codec, stream->codecpar);
  codec->pkt_timebase = stream->time_base;
  if (status >= 0) status = avcodec_open2(codec, decoder, nullptr);
  if (status < 0) throw InputError("{}: its {} header is damaged ({})", path, decoder->name, describe(status));
}

void Decoder::State::feed_codec() {
  const int status = av_read_frame(format, packet);
  if (source.failure) std::rethrow_exception(source.failure);
  if (status < 0) {
    damaged |= status != AVERROR_EOF;
    avcodec_send_packet(codec, nullptr);
    return;
  }
  if (packet->stream_index == stream->index && packet->size > 0) {
    damaged |= (packet->flags & AV_PKT_FLAG_CORRUPT) != 0 && !ends_anywhere();
    damaged |= avcodec_send_packet(codec, packet) < 0;
  }
  av_packet_unref(packet);
  // A packet waits until it is full, so those of live audio stay small.
  if (decoded_s == 0) set_wav_packet_bytes(source.bytes.file() ? 1 << 16 : 4096);
}

/// FFmpeg would stop at the size in a WAV's header.
void Decoder::State::read_to_real_end() {
  const AVCodecParameters& parameters = *stream->codecpar;
  const std::optional<InputFile>& file = source.bytes.file();
  if (std::string_view(format->iformat->name) != "wav") return;
  open_ended = file ? read_wav_chunks(*file).overruns : is_placeholder_size(stream->duration * parameters.block_align);
  if (open_ended) av_opt_set_int(format, "ignore_length", 1, AV_OPT_SEARCH_CHILDREN);
}

void Decoder::State::open(const RawFormat& raw) {
  av_log_set_level(AV_LOG_QUIET);
  open_container(raw);
  open_codec();
  read_to_real_end();
}

const std::vector<std::string>& raw_codings() {
  static const std::vector<std::string> codings = {"s16le", "s24le", "s32le", "f32le", "u8", "s16be", "s24be", "s32be"};
  return codings;
}

Decoder::Decoder(const Path& path, const RawFormat& raw) : state_(std::make_unique<State>(path)) { state_->open(raw); }

Decoder::Decoder(const std::atomic<bool>& stop, const RawFormat& raw) : state_(std::make_unique<State>(stop)) {
  state_->open(raw);
}

const std::string& Decoder::name() const { return state_->source.bytes.name(); }

Index Decoder::position() const { return state_->source.bytes.position(); }

Decoder::~Decoder() = default;

AudioBlock Decoder::next() {
  State& s = *state_;
  for (int status = 0; (status = avcodec_receive_frame(s.codec, s.frame)) != 0 || s.frame->nb_samples == 0;) {
    if (status == AVERROR_EOF) return {};
    if (status == AVERROR(EAGAIN)) {
      s.feed_codec();
    } else {
      s.damaged |= status < 0;
    }
  }
  AudioBlock block{s.frame->sample_rate, s.frame->ch_layout.nb_channels, s.frame->nb_samples};
  if (block.sample_rate < lowest_sample_rate || block.sample_rate > highest_sample_rate ||
      block.channels > most_channels) {
    throw InputError("{} has {} channels at {} Hz; the limits are {} channels and {} to {} Hz", name(), block.channels,
                     block.sample_rate, most_channels, lowest_sample_rate, highest_sample_rate);
  }
  to_floats(*s.frame, s.samples.grow(block.channels * block.frames));
  block.samples = s.samples.data();
  s.decoded_s += static_cast<double>(block.frames) / static_cast<double>(block.sample_rate);
  return block;
}

std::vector<std::string> Decoder::warnings() const {
  const AVStream& stream = *state_->stream;
  // Headers of lossy formats count the encoder's delay and padding, which are not decoded.
  const AVCodecDescriptor* codec = avcodec_descriptor_get(stream.codecpar->codec_id);
  const double slack_s = codec && (codec->props & AV_CODEC_PROP_LOSSY) == 0 ? 0.005 : 0.3;
  const double promised_s = stream.duration > 0 ? static_cast<double>(stream.duration) * av_q2d(stream.time_base) : 0;
  // A stream, or a recording that was never closed, ends where it happens to.
  if (!state_->damaged && (state_->ends_anywhere() || state_->decoded_s >= promised_s - slack_s)) return {};
  return {fmt::format("{} is cut short or damaged; the {} that could be decoded are used", name(),
                      duration_text(state_->decoded_s))};
}

}  // namespace soundmark
