#include "report/documents.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "report/xml_format.h"

namespace mylna::report {

using DestinationKind = options::Destination::Kind;

Documents::Documents(const Run& run, const Log& log)
    : run_(run),
      options_(run.options),
      log_(log),
      is_first_(!options_.traced_child || options_.first_pid == getpid()) {
  const options::Destination& xml = options_.xml_destination;
  if (options_.xml && (is_first_ || xml.kind == DestinationKind::kFile)) xml_state_ = XmlState::kUnopened;
  if (!is_first_) return;
  if (options_.xml) {
    try {
      xml.kind == DestinationKind::kFile ? xml_.open_file(path_of(xml.file), Sink::Mode::kReplace, "the XML")
                                         : xml_.open(xml, Sink::Mode::kReplace, "the XML");
    } catch (const Error& error) {
      if (!options_.traced_child) throw;
      log_.print(error.what());
      xml_state_ = XmlState::kNone;
    }
  }
  for (JsonOutput& output : json_outputs_) {
    if (!output.pattern.empty()) output.file.emplace(path_of(output.pattern), output.format, run_).catch_up();
  }
}

std::string Documents::path_of(const options::FilePattern& file) const {
  return file.expand(getpid()) + (has_own(file) ? "" : fmt::format(".{}", getpid())) +
         (earlier_reports_ == 0 ? "" : fmt::format(".exec{}", earlier_reports_));
}

void Documents::start() {
  if (xml_state_ != XmlState::kUnopened || !has_own(options_.xml_destination.file)) return;
  // After an exec, the document on a descriptor goes on where the former program left it.
  if (options_.traced_child && options_.xml_destination.kind == DestinationKind::kFd) {
    xml_state_ = XmlState::kOpen;
  } else {
    open_xml();
  }
}

void Documents::open_xml() {
  try {
    if (!xml_.is_open())
      xml_.open_file(path_of(options_.xml_destination.file), Sink::Mode::kReplace, "the XML");
  } catch (const Error& error) {
    log_.print(error.what());
    xml_state_ = XmlState::kNone;
    return;
  }
  xml_state_ = XmlState::kOpen;
  write_xml(xml::head(run_) + xml::status("RUNNING", log_.elapsed()));
  if (ended_) write_xml(xml::status("FINISHED", log_.elapsed()));
}

void Documents::write_xml(std::string_view piece) {
  if (xml_state_ != XmlState::kOpen || xml_.write(piece)) return;
  log_.print(fmt::format("cannot write the XML: {}", std::strerror(errno)));
  xml_state_ = XmlState::kNone;
}

bool Documents::add_xml(std::string_view piece) {
  if (xml_state_ == XmlState::kUnopened) open_xml();
  write_xml(piece);
  return xml_state_ == XmlState::kOpen;
}

void Documents::program_ended() {
  if (ended_) return;
  if (xml_state_ == XmlState::kUnopened && has_own(options_.xml_destination.file)) open_xml();
  write_xml(xml::status("FINISHED", log_.elapsed()));
  ended_ = true;
}

void Documents::write_json(JsonOutput& output, void (JsonFile::*write)()) {
  if (output.pattern.empty() || output.failed || silent_) return;
  try {
    if (!output.file) output.file.emplace(path_of(output.pattern), output.format, run_);
    (*output.file.*write)();
  } catch (const Error& error) {
    log_.print(error.what());
    output.failed = true;
  }
}

void Documents::save_findings() {
  // A vfork child leaves that to its parent, which would lack the descriptor.
  if (ended_ || pid_ != getpid()) return;
  for (JsonOutput& output : json_outputs_) write_json(output, &JsonFile::catch_up);
}

void Documents::reached_error_limit() {
  write_xml(fmt::format("<!-- {} -->\n\n", findings::kErrorLimitNotice));
  save_findings();
}

void Documents::finish_json() {
  for (JsonOutput& output : json_outputs_) {
    if (output.file || (ended_ && output.pattern.names_process()) || !run_.own_findings().empty())
      write_json(output, &JsonFile::write_finished);
  }
}

void Documents::finish() {
  program_ended();
  if (xml_state_ == XmlState::kOpen) write_xml(xml::tail(run_));
  xml_state_ = XmlState::kFinished;
  finish_json();
}

void Documents::after_fork() {
  is_first_ = false;
  earlier_reports_ = 0;
  silent_ |= options_.child_silent_after_fork;
  const bool to_file = options_.xml && options_.xml_destination.kind == DestinationKind::kFile;
  xml_state_ = to_file && !silent_ ? XmlState::kUnopened : XmlState::kNone;
  xml_.close();
  announced_threads_.clear();
  pid_ = getpid();
  for (JsonOutput& output : json_outputs_) {
    output.file.reset();
    output.failed = false;
  }
}

void Documents::before_exec(bool traced) {
  finish_json();
  if (xml_state_ != XmlState::kOpen || (traced && options_.xml_destination.kind == DestinationKind::kFd))
    return;
  const std::string end = xml::status("FINISHED", log_.elapsed()) + xml::tail(run_);
  write_xml(end);
  provisional_bytes_ = end.size();
  xml_state_ = XmlState::kFinished;
}

void Documents::exec_failed() {
  if (provisional_bytes_ != 0 && xml_.unwrite(provisional_bytes_)) xml_state_ = XmlState::kOpen;
  provisional_bytes_ = 0;
  for (JsonOutput& output : json_outputs_) {
    if (output.file) write_json(output, &JsonFile::catch_up);
  }
}

}  // namespace mylna::report
